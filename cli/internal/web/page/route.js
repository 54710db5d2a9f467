// Where the person is. It lives in the address's fragment, so Back and reload work.

/**
 * @typedef {object} Route
 * @property {string} view overview, inbox, sent, all, mailbox, channel, search or traffic
 * @property {string} name the mailbox or channel
 * @property {string} show the part of a mailbox
 * @property {string} text what is searched for
 * @property {string} cursor the page of a list
 * @property {string} id the open message
 * @property {string} around how many messages to show on each side of it
 * @property {string} hours how far back the traffic goes
 */

/** @returns {Route} */
export function currentRoute() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { view: "overview", name: "", show: "", text: "", cursor: "", id: "", around: "", hours: "", ...given };
}

/** @param {Partial<Route>} route */
export const link = (route) => `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;

/** @param {Partial<Route>} route */
export function go(route) {
  location.hash = link(route);
}

/** The link to a mailbox, or to a channel if the name starts with #. @param {string} name */
export function linkTo(name) {
  if (name === "user") return link({ view: "inbox" });
  return name.startsWith("#") ? link({ view: "channel", name: name.slice(1) }) : link({ view: "mailbox", name });
}

/**
 * The server's query for the route's list of mail, if it has one.
 * @param {Route} route
 * @returns {Record<string, string> | undefined}
 */
export function folderOf({ view, name, show, text, cursor }) {
  switch (view) {
    case "inbox":
      return { folder: "mailbox", name: "user", show: show || "inbox", cursor };
    case "sent":
      return { folder: "mailbox", name: "user", show: "sent", cursor };
    case "mailbox":
      return { folder: "mailbox", name, show: show || "all", cursor };
    case "all":
    case "channel":
      return { folder: view, name, cursor };
    case "search":
      return { folder: "search", ...parseSearch(text), cursor };
    default:
      return undefined;
  }
}

/** Takes from:NAME and to:NAME out of a search. @param {string} typed */
function parseSearch(typed) {
  /** @type {Record<string, string>} */
  const names = {};
  const text = typed.replace(/(?:^|\s)(from|to):(\S+)/gi, (_, field, name) => {
    names[field.toLowerCase()] = name;
    return "";
  });
  return { ...names, text: text.trim() };
}
