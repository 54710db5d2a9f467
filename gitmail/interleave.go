package gitmail

import (
	"cmp"

	"git-mail/gitmail/internal/index"
	"git-mail/refs"
)

// chainLister gives a page of one chain's list, newest first.
type chainLister func(name string, paging Paging) (Page[*index.Record], error)

// lookAhead is how many of each chain's next messages have a say in the order.
const lookAhead = 16

// interleaving makes one list of several chains' lists. Chains share no order,
// so the clock decides between them. Within one second, a message waits for
// those that some chain holds above it.
type interleaving struct {
	names []string
	list  chainLister
	// err says why the list ended early.
	err error

	known map[refs.ID]*contender
}

// contender is a message, however many chains hold it.
type contender struct {
	id   refs.ID
	sent int64
	// waiting counts the chains in which it is near the top but not yet there.
	waiting int
	taken   bool
}

// strand is what is left of one chain's list.
type strand struct {
	name string
	// top holds up to lookAhead messages, and page those fetched beyond them.
	top  []*contender
	page Page[*index.Record]
	size int
}

// newest yields each message once, newest first, without any mailbox's marks.
func (in *interleaving) newest(yield func(*index.Record) bool) {
	in.known = map[refs.ID]*contender{}
	strands := make([]*strand, len(in.names))
	for i, name := range in.names {
		strands[i] = &strand{name: name, page: Page[*index.Record]{More: true}, size: 2 * lookAhead}
	}
	for {
		for _, s := range strands {
			if in.err = in.advance(s); in.err != nil {
				return
			}
		}
		var next *contender
		for _, s := range strands {
			if len(s.top) > 0 && (next == nil || s.top[0].precedes(next)) {
				next = s.top[0]
			}
		}
		if next == nil || !yield(&index.Record{Message: next.id, Sent: next.sent}) {
			return
		}
		next.taken = true
	}
}

func (c *contender) precedes(other *contender) bool {
	if c.sent != other.sent {
		return c.sent > other.sent
	}
	return cmp.Or(cmp.Compare(other.waiting, c.waiting), cmp.Compare(c.id, other.id)) > 0
}

// advance brings a message that has not been taken to the top of a strand.
func (in *interleaving) advance(s *strand) error {
	for {
		if err := in.fill(s); err != nil || len(s.top) == 0 || !s.top[0].taken {
			return err
		}
		if s.top = s.top[1:]; len(s.top) > 0 {
			s.top[0].waiting--
		}
	}
}

func (in *interleaving) fill(s *strand) (err error) {
	for len(s.top) < lookAhead && (len(s.page.Items) > 0 || s.page.More) {
		if len(s.page.Items) == 0 {
			if s.page, err = in.list(s.name, Paging{Limit: s.size, Cursor: s.page.Next}); err != nil {
				return err
			}
			s.size *= 4
			continue
		}
		record := s.page.Items[0]
		c := in.known[record.Message]
		if c == nil {
			c = &contender{id: record.Message, sent: record.Sent}
			in.known[c.id] = c
		}
		if len(s.top) > 0 {
			c.waiting++
		}
		s.top, s.page.Items = append(s.top, c), s.page.Items[1:]
	}
	return nil
}
