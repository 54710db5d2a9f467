// The JSON that the server gives. Times are RFC 3339.

export interface Attachment {
  name: string;
  size: number;
}

/** The id of the message that this one corrects, and of the one that corrects it. */
export interface Corrections {
  supersedes?: string;
  retracts?: string;
  supersededBy?: string;
  retractedBy?: string;
}

export interface Header extends Corrections {
  id: string;
  threadId: string;
  inReplyTo: string | null;
  from: string;
  to: string[];
  cc: string[];
  subject: string;
  createdAt: string;
  read: boolean;
  attachments: Attachment[];
  fromUser: boolean;
  clone?: string;
  noAuthority?: string;
  local: boolean;
  branch?: string;
  kind?: string;
  channel?: string;
}

export interface Row extends Header {
  preview: string;
  /** A row that stands for a conversation counts its messages, and the unread ones in the folder's mailbox. */
  count?: number;
  unread?: number;
}

export interface Rows {
  items: Row[];
  cursor?: string;
}

export type Delivery = "unread" | "presented" | "read" | "archived" | "deleted" | "unknown";

export interface Message extends Header {
  body: string;
  recipients: { name: string; state: Delivery }[];
  reactions?: { emoji: string; from: string[]; synced?: string[]; fromUser?: boolean }[];
  request?: { state: "queued" | "running" | "answered" | "failed"; reason: string };
}

/** A message in a conversation's outline. It has a state if it is for the person. */
export interface Line extends Corrections, Pick<Row, "id" | "inReplyTo" | "from" | "fromUser" | "to" | "cc" | "channel" | "createdAt" | "preview"> {
  state?: Delivery;
}

export interface Thread {
  items: Message[];
  earlier: number;
  later: number;
  outline: Line[];
}

export interface Receipt extends Header {
  inactive: string[];
  projects?: { project: string; delivered: boolean }[];
  notes?: string[];
}

export interface Mailbox {
  actor: string;
  alias: string;
  role: string;
  title: string;
  online: boolean;
  state: "working" | "idle" | "offline";
  waitingFor: { kind: "approval" | "person" | "peer"; name?: string; since: string } | null;
  harness: string;
  branch: string;
  worktree: string;
  clone?: string;
  alsoIn?: string;
  lastHeardAt: string | null;
  unreadTo: number;
  unreadCc: number;
  oldestUnreadAt: string | null;
  stalled: boolean;
  forUser: number;
}

export interface Overview {
  project: string;
  canWrite: boolean;
  access: "write" | "agent" | "headless";
  version: string;
  unread: number;
  needsYou: number;
  waiting: Row[];
  questions: Overview["requests"];
  mailboxes: Mailbox[];
  retired: string[];
  suggestRetiring: boolean;
  offline: number;
  /** The offline mailboxes, the channels and the version are left out, and come with the next overview. */
  brief?: boolean;
  channels: { path: string; description: string; members: string[]; posts: number }[];
  requests: { id: string; kind: "ask" | "compact"; from: string; to: string; state: "queued" | "running"; preview: string; createdAt: string }[];
  claims: { path: string; actor: string; worktree: string; expiresAt: string; turn: boolean; renewed: boolean }[];
  sync?: SyncState;
}

export interface SyncState {
  remote: string;
  unsent: number;
  unsentMore: boolean;
  failure: { at: string; code: string; message: string; hint: string } | null;
  following: boolean;
  autoSync: boolean;
}

export interface Progress {
  task: string;
  done: number;
  total: number;
}

export interface Flow {
  from: string;
  to: string;
  total: number;
  counts: number[];
}

export interface Traffic {
  start: string;
  stepSeconds: number;
  flowCount: number;
  nameCount: number;
  flows: Flow[];
}

export interface Deletion {
  deleted: string[];
  orphaned: number | null;
  spreads: boolean;
  undo: string[];
  tips: Record<string, string>;
  mailboxes: { name: string; messages: number; unread: number }[];
}

export interface DraftFields {
  audience: "agents" | "live" | "channel";
  to: string;
  cc: string;
  channel: string;
  subject: string;
  body: string;
  /** The mailbox or #channel in whose view a new message was begun. */
  origin: string;
  /** What a reply answers. */
  threadId: string;
  parent: Pick<Line, "id" | "from" | "to" | "cc" | "channel"> | null;
  senderOnly: boolean;
  /** Whether the reply replaces its parent. */
  supersede: boolean;
}

/** An attachment has a blob unless the server's copy is the only one. */
export interface DraftFile extends Attachment {
  id: string;
  blob?: Blob;
}

export interface StoredDraft {
  id: string;
  editedAt: number;
  /** Null once it is sent or discarded. */
  fields: DraftFields | null;
  files: DraftFile[];
}
