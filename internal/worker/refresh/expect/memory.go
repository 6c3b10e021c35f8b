// Package expect tells a whole source from one that was cut short, by what a table remembers of earlier ones.
// It does no I/O.
package expect

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/read"
)

// Memory is stored with each commit, so its JSON must keep its meaning. A check that passes adds the refresh to it.
type Memory struct {
	// Mode is that of the latest refresh.
	Mode v1alpha1.Mode `json:"mode,omitempty"`
	// Table holds a Snapshot's sizes, and Parts those of files and keys by their digests.
	Table sizes            `json:"table,omitempty"`
	Parts map[string]sizes `json:"parts,omitempty"`
	// Folder is where the column _file starts, with a slash at its end.
	Folder string `json:"folder,omitempty"`
	// Senders holds how files have ended, by Source.Sender.
	Senders map[string]endings `json:"senders,omitempty"`
	// Accepted holds the files that force let in, by digest, with the day on which each was last read.
	Accepted map[string]day `json:"accepted,omitempty"`
}

// Refresh is what the checks know of a refresh.
type Refresh struct {
	Rules v1alpha1.Expectations
	Force bool
	At    time.Time
	// Sources are the files that were read, or the calls.
	Sources []Source
}

// Source is a file, or a call to an API.
type Source struct {
	// Name is for messages, and identifies the source from one refresh to the next.
	Name string
	// Version differs when a file was written again.
	Version string
	// Sender is its values of the list variables, such as a branch.
	Sender string
	// IsPlain says that no archive, marker or protocol has proved it whole.
	IsPlain bool
	// IsLoaded says that the table has rows of its value already.
	IsLoaded bool
	Reads    []read.Read
}

func (s Source) rows() int64 { return RowsIn(s.Reads) }

// RowsIn counts the rows of a source's parts.
func RowsIn(reads []read.Read) (rows int64) {
	for _, read := range reads {
		rows += read.Rows
	}
	return rows
}

func (s Source) isBlank() bool {
	return len(s.Reads) > 0 && !slices.ContainsFunc(s.Reads, func(part read.Read) bool { return !part.IsBlank })
}

// day counts from 1970, in UTC.
type day int32

// remembered is how long a size counts: longer than any month.
const remembered day = 35

func dayOf(t time.Time) day { return day(t.Unix() / (24 * 60 * 60)) }

// digest keeps the Memory small, however long the names are.
func digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return base64.RawStdEncoding.EncodeToString(sum[:9])
}

// Clone returns a Memory that the checks can change without changing m.
func (m *Memory) Clone() Memory {
	clone := *m
	clone.Parts, clone.Senders, clone.Accepted = maps.Clone(m.Parts), maps.Clone(m.Senders), maps.Clone(m.Accepted)
	return clone
}

// SetMode forgets the sizes of another mode, which say nothing of this one.
func (m *Memory) SetMode(mode v1alpha1.Mode) {
	if m.Mode != mode {
		m.Mode, m.Table, m.Parts = mode, nil, nil
	}
}
