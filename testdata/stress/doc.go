// Package stress runs the built git-mail under faults and checks the promises
// of docs/durability.md. Run it with `make stress`.
package stress
