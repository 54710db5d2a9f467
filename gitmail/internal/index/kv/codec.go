package kv

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"git-mail/refs"
)

// Encoder builds a value, field by field.
type Encoder []byte

// Number appends a number.
func (e Encoder) Number(n uint64) Encoder { return binary.AppendUvarint(e, n) }

// Text appends any bytes.
func (e Encoder) Text(s string) Encoder { return append(e.Number(uint64(len(s))), s...) }

// ID appends a hash, which may be empty.
func (e Encoder) ID(id refs.ID) Encoder {
	var room [sha256.Size]byte
	raw, _ := hex.AppendDecode(room[:0], []byte(id))
	return append(e.Number(uint64(len(raw))), raw...)
}

// Raw gives the bytes of a hash, or of a prefix of one that has an even length.
func Raw(id refs.ID) string {
	data, _ := hex.DecodeString(string(id))
	return string(data)
}

// Decoder reads what an [Encoder] wrote. It panics with [Damage] on data that ends early.
type Decoder []byte

// Number reads a number.
func (d *Decoder) Number() uint64 {
	n, size := binary.Uvarint(*d)
	if size <= 0 {
		panic(Damage("malformed number"))
	}
	*d = (*d)[size:]
	return n
}

func (d *Decoder) bytes() []byte {
	size := d.Number()
	if size > uint64(len(*d)) {
		panic(Damage("a value ends early"))
	}
	data := (*d)[:size]
	*d = (*d)[size:]
	return data
}

// Text reads a copy of some bytes.
func (d *Decoder) Text() string { return string(d.bytes()) }

// ID reads a hash.
func (d *Decoder) ID() refs.ID { return refs.ID(hex.EncodeToString(d.bytes())) }
