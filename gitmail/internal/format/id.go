package format

import "git-mail/refs"

// IDLength is how many digits of a message's hash make its id.
const IDLength = 12

// ShortID gives the id of the message with that hash.
func ShortID(hash refs.ID) string { return string(hash[:min(IDLength, len(hash))]) }
