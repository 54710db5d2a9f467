package view

// WebPage is a web mailbox that is being served.
type WebPage struct {
	URL string `json:"url"`
	// CanWrite is false for a page that only shows mail.
	CanWrite bool `json:"canWrite"`
}

// Text writes the address alone.
func (p WebPage) Text(t *Text) { t.Printf("%s", p.URL) }

// ClosedPages counts the web mailboxes that were stopped.
type ClosedPages struct {
	Closed int `json:"closed"`
}

// Text writes one line.
func (c ClosedPages) Text(t *Text) {
	if c.Closed == 0 {
		t.Printf("no page is open")
	} else {
		t.Printf("closed %s", Count(c.Closed, "page"))
	}
}
