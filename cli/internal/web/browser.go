package web

import (
	"crypto/rand"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// ticketLife allows for a browser that is slow to start.
const ticketLife = 2 * time.Minute

// ticket stands in for the token in a browser's arguments, which any process can
// list for as long as the browser runs. It works once.
type ticket struct {
	secret  string
	expires time.Time
}

// OpenBrowser shows the page in the program that BROWSER names, else in the
// system's browser. It may not return until that program ends.
func (s *Server) OpenBrowser() error {
	t := &ticket{secret: rand.Text(), expires: time.Now().Add(ticketLife)}
	s.ticket.Store(t)
	address := origin(s.port()) + "/open/" + t.secret
	if program, err := exec.LookPath(os.Getenv("BROWSER")); err == nil {
		return exec.Command(program, address).Run()
	}
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("open", address).Run()
	case "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", address).Run()
	default:
		return exec.Command("xdg-open", address).Run()
	}
}

// redeem redirects a good ticket to the address with the token. Any other goes
// to the bare page, which says how to get that address.
func (s *Server) redeem(w http.ResponseWriter, r *http.Request) error {
	target := "/"
	if s.useTicket(r.PathValue("ticket")) {
		target = s.opened.path()
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
	return nil
}

// useTicket reports whether the secret is that of a good ticket, which it uses up.
func (s *Server) useTicket(secret string) bool {
	t := s.ticket.Load()
	if t == nil || !sameSecret(secret, t.secret) || !time.Now().Before(t.expires) {
		return false
	}
	return s.ticket.CompareAndSwap(t, nil)
}
