package report

import (
	"errors"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
)

// WouldFailPrefix begins the note of a dry run that went on where a real one would have stopped.
const WouldFailPrefix = "a real run would fail: "

// WouldFail returns the first such note as an error, or nil. The result may be nil.
func WouldFail(r *v1alpha1.RunResult) error {
	if r == nil {
		return nil
	}
	for _, note := range r.Notes {
		if strings.HasPrefix(note, WouldFailPrefix) {
			return errors.New(note)
		}
	}
	return nil
}
