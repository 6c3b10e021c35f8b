// Package lazy puts off work that would otherwise be done at every start of the worker, though a Run needs little of it.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp compiles a pattern on first use. In a test it does so at once, so that a bad pattern cannot go unseen.
func Regexp(pattern string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
