package web

import (
	"net/http"
	"strconv"

	"git-mail/cli/internal/hint"
	"git-mail/cli/internal/view"
	"git-mail/gitmail"
)

const (
	errToken gitmail.Code = "no_token"
	errPort  gitmail.Code = "port_unavailable"
)

// handler answers with its error, if it gives one, in the shape that commands print.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		failure := hint.Page.Failure(err)
		writeJSON(w, statusOf(gitmail.Code(failure.Code)), map[string]view.Failure{"error": failure})
	}
}

func statusOf(code gitmail.Code) int {
	switch code {
	case errToken:
		return http.StatusUnauthorized
	case gitmail.ErrNotAllowed:
		return http.StatusForbidden
	case gitmail.ErrNoMailbox, gitmail.ErrNoChannel, gitmail.ErrUnknownMessage, gitmail.ErrUnknownAttachment:
		return http.StatusNotFound
	case gitmail.ErrTooLarge:
		return http.StatusRequestEntityTooLarge
	case "failed", "disk_full", gitmail.ErrDamaged, gitmail.ErrReadOnly, gitmail.ErrBusy, gitmail.ErrUnconfirmed:
		return http.StatusInternalServerError
	default:
		return http.StatusBadRequest
	}
}

// answer makes the handler of a route that only asks.
func answer(ask func(*http.Request) (any, error)) http.Handler {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		result, err := ask(r)
		return respond(w, result, err)
	})
}

func respond(w http.ResponseWriter, result any, err error) error {
	if err == nil {
		writeJSON(w, http.StatusOK, result)
	}
	return err
}

// writeJSON ignores a failure to write, which means that the browser has left.
func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = view.WriteJSON(w, value)
}

// download gives bytes as a file to save, never as something to show. The page names it.
func download(w http.ResponseWriter, data []byte) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", "attachment")
	_, _ = w.Write(data)
}

// number reads a query parameter that is a whole number from 0 to most.
func number(r *http.Request, name string, otherwise, most int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		return 0, gitmail.ErrInvalidInput.Errorf("%s is %.80q", name, text).Hintf("give a number from 0 to %d", most)
	}
	return n, nil
}
