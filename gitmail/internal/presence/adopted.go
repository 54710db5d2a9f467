package presence

import "git-mail/refs"

const adoptedSuffix = ".adopted"

// Adopted gives the names that a mailbox has taken over in this clone, each with the
// position up to which its mail is known to have been passed on.
func Adopted(repo *refs.Repo, actor string) map[string]string {
	var adopted map[string]string
	if !ReadJSON(Path(repo, actor, adoptedSuffix), &adopted) || adopted == nil {
		return map[string]string{}
	}
	return adopted
}

// SaveAdopted replaces what [Adopted] gives.
func SaveAdopted(repo *refs.Repo, actor string, adopted map[string]string) error {
	return WriteJSON(repo, Path(repo, actor, adoptedSuffix), adopted)
}

// AdoptedHere reports whether a mailbox took over a name in this clone. The mailbox's own
// record of that proves nothing, since whoever can push to a remote can write it.
func AdoptedHere(repo *refs.Repo, actor, name string) bool {
	_, adopted := Adopted(repo, actor)[name]
	return adopted
}
