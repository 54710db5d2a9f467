// Package compat compares this checkout with the last release, and fails when a
// program written for the release would break. See docs/compatibility.md.
package compat
