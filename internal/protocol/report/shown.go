package report

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/protocol/seal"
)

// RowsWithheld is the note that replaces a dry run's rows in a stored report.
const RowsWithheld = "rows are kept out of status and logs: kubectl daybook run --dry-run shows them, given the right to read pods' logs"

// Shown is one part of the rows that a pod shows. Parts are numbered from 1, since a node drops the start of a long log.
type Shown struct {
	Part    int            `json:"part"`
	Columns schema.Columns `json:"columns,omitempty"`
	Rows    [][]*string    `json:"rows,omitempty"`
	Entries []Entry        `json:"entries,omitempty"`
	// Owed is what an Output owes.
	Owed *book.Work `json:"owed,omitempty"`
	// Found holds the lines that were taken out of a dry run's result.
	Found []string `json:"found,omitempty"`
	// Failure is why a query failed. It may quote rows, so it is sealed as they are.
	Failure string `json:"failure,omitempty"`
	// Digest stands for all the rows of a query, in their order, if they take several pods. Each runs the query again.
	Digest string `json:"digest,omitempty"`
	// Last marks a pod's final part. Rest is then the request for the rows that did not fit in the log, if any.
	Last bool               `json:"last,omitempty"`
	Rest *v1alpha1.ShowSpec `json:"rest,omitempty"`
}

// Entry is a line of a feed's history.
type Entry struct {
	book.Entry
	// Time is when it was written, and Snapshot the commit with which a Datasource's took effect.
	Time     time.Time `json:"time"`
	Snapshot string    `json:"snapshot,omitempty"`
}

// ErrGap says that a log no longer holds all that was shown in it.
var ErrGap = errors.New("the pod's log does not hold all the rows")

// Seal returns a part as the Sealed of a Line.
func (s *Shown) Seal(to seal.Recipient) ([]byte, error) {
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.BestSpeed) // It fails only for an invalid level.
	if err := errors.Join(json.NewEncoder(packer).Encode(s), packer.Close()); err != nil {
		return nil, err
	}
	return to.Seal(packed.Bytes())
}

// OpenShown undoes Shown.Seal.
func OpenShown(sealed []byte, key seal.Key) (*Shown, error) {
	var part Shown
	packed, err := key.Open(sealed)
	if err == nil {
		err = json.NewDecoder(flate.NewReader(bytes.NewReader(packed))).Decode(&part)
	}
	if err != nil {
		return nil, fmt.Errorf("the rows in the pod's log are damaged: %w", err)
	}
	return &part, nil
}

// EachShown visits the parts in one pod's log, in order. It succeeds only if it saw them all.
func EachShown(log io.Reader, key seal.Key, visit func(*Shown) error) error {
	next := 1
	for line, err := range Lines(log) {
		if err != nil {
			return err
		}
		if line.Sealed == nil {
			continue
		}
		part, err := OpenShown(line.Sealed, key)
		if err != nil {
			return err
		}
		if part.Part != next {
			return ErrGap
		}
		if part.Failure != "" {
			return errors.New(part.Failure)
		}
		if err := visit(part); err != nil || part.Last {
			return err
		}
		next++
	}
	return ErrGap
}
