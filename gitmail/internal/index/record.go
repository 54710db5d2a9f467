package index

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"git-mail/gitmail/internal/format"
	"git-mail/gitmail/internal/index/kv"
	"git-mail/refs"
)

// Place orders the messages of one chain: the Seq of the delivery, then the
// start of its hash. Places compare as strings, and are the same however and
// whenever an index was built.
type Place string

const placeSize = 12

func placeOf(entry *format.Entry) Place {
	// A Seq is below 2^48, so six bytes hold it.
	seq := binary.BigEndian.AppendUint64(nil, entry.Seq)[2:]
	return Place(string(seq) + raw(entry.ID)[:placeSize-len(seq)])
}

// Flags say how a message relates to the chain's owner.
type Flags uint8

// A message can be both sent and received. A signal has no other flag.
const (
	FlagTo Flags = 1 << iota
	FlagCc
	FlagSent
	FlagRead
	FlagArchived
	FlagSignal
)

// Record is what the index knows of one delivered message.
type Record struct {
	Place Place
	// Entry is the delivery.
	Entry                   refs.ID
	Message, Parent, Thread refs.ID
	From                    string
	Sent                    int64
	Flags                   Flags
	// For names the mailbox in whose place the chain holds the message, if any. Flags are then as that one's.
	For string

	// anchor is the place under which the thread is filed.
	anchor Place
	// The Seq of the marks in force.
	readSeq, archiveSeq uint64
}

// Has reports whether any of the flags is set.
func (r *Record) Has(flags Flags) bool { return r.Flags&flags != 0 }

// Received reports whether the owner is in To or Cc.
func (r *Record) Received() bool { return r.Has(FlagTo | FlagCc) }

// Unread reports whether the message counts as unread, which archived mail does not.
func (r *Record) Unread() bool { return r.Received() && !r.Has(FlagRead|FlagArchived) }

// encode saves room in the first record of a thread, whose Thread and anchor repeat its Message and Place.
func (r *Record) encode() []byte {
	return make(encoder, 0, 64).
		id(r.Entry).
		id(r.Message).
		id(r.Parent).
		id(unless(r.Thread, r.Message)).
		text(string(unless(r.anchor, r.Place))).
		text(r.From).
		number(uint64(r.Sent)).
		number(uint64(r.Flags)).
		number(r.readSeq).
		number(r.archiveSeq).
		text(r.For)
}

// unless gives value, or "" if it is the usual one.
func unless[T ~string](value, usual T) T {
	if value == usual {
		return ""
	}
	return value
}

func decodeRecord(place Place, data []byte) *Record {
	d := decoder(data)
	r := &Record{Place: place}
	r.Entry = d.id()
	r.Message = d.id()
	r.Parent = d.id()
	r.Thread = cmp.Or(d.id(), r.Message)
	r.anchor = cmp.Or(Place(d.text()), place)
	r.From = d.text()
	r.Sent = int64(d.number())
	r.Flags = Flags(d.number())
	r.readSeq = d.number()
	r.archiveSeq = d.number()
	r.For = d.text()
	return r
}

// Thread sums up the mail of one thread in one chain.
type Thread struct {
	ID            refs.ID
	Count, Unread int
	// Last is the place of the newest message.
	Last Place
	// Participants are sorted.
	Participants []string
}

func (t *Thread) encode() []byte {
	return make(encoder, 0, 32).
		number(uint64(t.Count)).
		number(uint64(t.Unread)).
		text(string(t.Last)).
		text(strings.Join(t.Participants, " "))
}

func decodeThread(id refs.ID, data []byte) *Thread {
	d := decoder(data)
	t := &Thread{ID: id}
	t.Count = int(d.number())
	t.Unread = int(d.number())
	t.Last = Place(d.text())
	t.Participants = strings.Fields(d.text())
	return t
}

// raw gives the bytes of a hash, or of a prefix of one that has an even length.
func raw(id refs.ID) string {
	data, _ := hex.DecodeString(string(id))
	return string(data)
}

type encoder []byte

func (e encoder) number(n uint64) encoder { return binary.AppendUvarint(e, n) }
func (e encoder) text(s string) encoder   { return append(e.number(uint64(len(s))), s...) }
func (e encoder) id(id refs.ID) encoder   { return e.text(raw(id)) }

// decoder reads what an encoder wrote. It panics with [kv.Damage] on data that ends early.
type decoder []byte

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(*d)
	if size <= 0 {
		panic(kv.Damage("malformed number"))
	}
	*d = (*d)[size:]
	return n
}

func (d *decoder) bytes() []byte {
	size := d.number()
	if size > uint64(len(*d)) {
		panic(kv.Damage("a value ends early"))
	}
	data := (*d)[:size]
	*d = (*d)[size:]
	return data
}

func (d *decoder) text() string { return string(d.bytes()) }
func (d *decoder) id() refs.ID  { return refs.ID(hex.EncodeToString(d.bytes())) }
