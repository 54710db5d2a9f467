package index

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"git-mail/gitmail/internal/format"
	"git-mail/refs"
)

// Place orders the messages of one chain: the Seq of the delivery, then the
// start of its hash. Places compare as strings, and are the same however and
// whenever an index was built.
type Place string

const placeSize = 12

func placeOf(entry *format.Entry) Place {
	return Place(string(binary.BigEndian.AppendUint64(nil, entry.Seq)[2:]) + raw(entry.ID)[:6])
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

// encode leaves out a thread and an anchor that are the record's own.
func (r *Record) encode() []byte {
	return make(encoder, 0, 64).id(r.Entry).id(r.Message).id(r.Parent).id(unless(r.Thread, r.Message)).text(string(unless(r.anchor, r.Place))).text(r.From).
		number(uint64(r.Sent)).number(uint64(r.Flags)).number(r.readSeq).number(r.archiveSeq)
}

func unless[T ~string](value, usual T) T {
	if value == usual {
		return ""
	}
	return value
}

func decodeRecord(place Place, data []byte) *Record {
	d := decoder(data)
	r := &Record{
		Place: place, Entry: d.id(), Message: d.id(), Parent: d.id(), Thread: d.id(), anchor: Place(d.text()), From: d.text(),
		Sent: int64(d.number()), Flags: Flags(d.number()), readSeq: d.number(), archiveSeq: d.number(),
	}
	r.Thread, r.anchor = cmp.Or(r.Thread, r.Message), cmp.Or(r.anchor, r.Place)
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
	return make(encoder, 0, 32).number(uint64(t.Count)).number(uint64(t.Unread)).text(string(t.Last)).text(strings.Join(t.Participants, " "))
}

func decodeThread(id refs.ID, data []byte) *Thread {
	d := decoder(data)
	return &Thread{ID: id, Count: int(d.number()), Unread: int(d.number()), Last: Place(d.text()), Participants: strings.Fields(d.text())}
}

// raw gives the bytes of a hash, or of an even start of one.
func raw(id refs.ID) string {
	data, _ := hex.DecodeString(string(id))
	return string(data)
}

type encoder []byte

func (e encoder) number(n uint64) encoder { return binary.AppendUvarint(e, n) }
func (e encoder) text(s string) encoder   { return append(e.number(uint64(len(s))), s...) }
func (e encoder) id(id refs.ID) encoder   { return e.text(raw(id)) }

// decoder reads what an encoder wrote and a checksum has vouched for. It
// panics on data that ends early.
type decoder []byte

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(*d)
	if size <= 0 {
		panic("malformed number")
	}
	*d = (*d)[size:]
	return n
}

func (d *decoder) bytes() []byte {
	size := d.number()
	data := (*d)[:size]
	*d = (*d)[size:]
	return data
}

func (d *decoder) text() string { return string(d.bytes()) }
func (d *decoder) id() refs.ID  { return refs.ID(hex.EncodeToString(d.bytes())) }
