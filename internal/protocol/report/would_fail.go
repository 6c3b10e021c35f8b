package report

import (
	"errors"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
)

// WouldFailPrefix begins the note of a dry run that went on where a real one would have stopped.
const WouldFailPrefix = "a real run would fail: "

// MayFailPrefix begins the note of a dry run that saw too little to tell.
const MayFailPrefix = "a real run would fail if "

// WouldFail returns the first note with WouldFailPrefix as an error, or nil. The result may be nil.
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
