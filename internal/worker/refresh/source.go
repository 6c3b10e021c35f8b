package refresh

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/worker/refresh/expect"
)

// Source is where a Datasource's rows come from. With shards, List, Read and Review may each run in another pod, so
// only their arguments may carry anything from one to the next.
type Source interface {
	// List finds what there is to read.
	List(context.Context, Task) (Listing, error)
	// Read stages the rows of a span of the listed items. For an empty span it fetches nothing.
	Read(context.Context, Task, Request) (Batch, error)
	// Review says how to go on once every item has been read. It does no I/O.
	Review(Task, Listing, Batch) (Verdict, error)
	// Scrub and ScrubError hide the credentials that a server may have echoed.
	Scrub(string) string
	ScrubError(error) error
	Close()
}

// Opener returns the Source that a Task's spec names.
type Opener func(Task) (Source, error)

// Listing is what a Source has to read. Shards pass it on as JSON.
type Listing struct {
	Result v1alpha1.RunResult
	// Items are in the order that their rows get in the table. Unchanged files are left out.
	Items []Item `json:"Files"`
	// Fingerprints cover the unchanged files too. The commit stores them, for the next refresh to compare.
	Fingerprints iceberg.Sources `json:"Listed"`
	// Looks say, by combination, what was found beside the items. Most have none.
	Looks map[int]Look `json:",omitempty"`
	// Late are the owed values that were looked for, and IsFixed says that List has set them. Every shard goes by them.
	Late    []book.Want `json:",omitempty"`
	IsFixed bool        `json:",omitempty"`
}

// Look is what a Source found for a combination, beside the items to read.
type Look struct {
	// Missing is the path that was expected, if nothing matched.
	Missing string `json:",omitempty"`
	// Excuse says why the calendar expects none.
	Excuse string `json:",omitempty"`
	// NotReady says why a file that does match cannot be read yet.
	NotReady string `json:",omitempty"`
	// Held names a file that is not read for this combination, since the table has it or another combination takes it.
	Held string `json:",omitempty"`
	// Bad are the items that cannot be loaded, and Waiting the files that are not ready while others are.
	Bad, Waiting []BadItem `json:",omitempty"`
	// Archived names the files that the table has, and that have gone while the others stay.
	Archived []string `json:",omitempty"`
	// Written is the time of a file that is overwritten with new rows under one name.
	Written time.Time `json:",omitzero"`
	// IsPartial says that the items are not all of the combination's files, so that each replaces only its own rows.
	IsPartial bool `json:",omitempty"`
}

// Edit changes a combination's Look.
func (l *Listing) Edit(combination int, edit func(*Look)) {
	if l.Looks == nil {
		l.Looks = map[int]Look{}
	}
	look := l.Looks[combination]
	edit(&look)
	l.Looks[combination] = look
}

// AddBad notes items that are not read.
func (l *Listing) AddBad(items ...BadItem) {
	for _, item := range items {
		l.Edit(item.Combination, func(look *Look) { look.Bad, look.IsPartial = append(look.Bad, item), true })
	}
}

// Item is one thing to read: a file or a call. It is never split between shards.
type Item struct {
	// Entry is a file's.
	connector.Entry
	Name string
	// Fingerprint changes when a file, or the way to read it, does.
	Fingerprint string `json:",omitempty"`
	// Combination is an index into Resolved.Combinations.
	Combination int
	// Companions are the control file and the signature that are read with a file.
	Companions []connector.Entry `json:",omitempty"`
}

// Span is the items from From up to, but without, To.
type Span struct{ From, To int }

// Len is how many items that is.
func (s Span) Len() int { return s.To - s.From }

// Divide splits items into spans of about equal size. Each item goes to the span that holds its middle.
func Divide(items []Item, shares int) []Span {
	// An item costs this much before its first byte.
	const overhead = 64 << 10
	var total, before int64
	for _, item := range items {
		total += item.Size + overhead
	}
	spans := make([]Span, shares)
	for i, item := range items {
		share := (before + (item.Size+overhead)/2) * int64(shares) / total
		spans[share].To, before = i+1, before+item.Size+overhead
	}
	for share := 1; share < shares; share++ {
		from := spans[share-1].To
		spans[share] = Span{from, max(from, spans[share].To)}
	}
	return spans
}

// Request asks a Source to read a span of its Listing's items.
type Request struct {
	Items []Item
	Span  Span
	// IsTrial says that more requests follow at once.
	IsTrial bool
	// Record is set when the rows may be needed again. A Source that must not be asked twice for an item then calls
	// it in place of stage.Add.
	Record func(ctx context.Context, stage *read.Stage, item int, parts iter.Seq2[read.Part, error]) (rows int64, err error)
}

// Batch is the rows that were read, still as text.
type Batch struct {
	Result v1alpha1.RunResult
	Stage  *read.Stage
	// Added are the columns that each row gets from its item, such as _file.
	Added schema.Columns
	// Origins describe all listed items, also those outside the span.
	Origins []Origin
	// Sums go with Origins, and are set within the span.
	Sums []Sum256
	// Findings are what a Read leaves for Review to settle: one JSON value from each Read, end to end.
	Findings json.RawMessage
	// Uploaded is set when shards have read the rows, and Stage has only their summaries. It returns their data files and Workspace.Passed.
	Uploaded func(context.Context, Types) ([]iceberg.DataFile, []duckdb.Passed, error)
}

// Sum256 is the size and the SHA-256 of what was fetched for an item.
type Sum256 struct {
	Bytes  int64
	SHA256 string
}

// Origin is what an item's rows get from outside its content, and what the checks know of the item.
type Origin struct {
	expect.Source
	// Values go with Batch.Added, as texts that cast to their types.
	Values      []string
	Combination int
}

// NewBatch returns a Batch with an empty Stage, for a Source to add each item to under its index.
func NewBatch(t Task, added schema.Columns, origins []Origin) (Batch, error) {
	stage, err := read.NewStage(t.Spec, t.Resolved.Zone, len(origins), t.Env.Scratch, t.ScratchSize())
	if err != nil {
		return Batch{}, err
	}
	stage.Expect(t.Columns)
	if t.Env.MemoryLimit > 0 {
		stage.Memory = scratch.NewMemory(t.Env.MemoryLimit)
	}
	rules := expectation(t, Batch{})
	stage.TakesForData = func(item int, footer read.Footer) bool {
		return t.Memory.TakesForData(rules, origins[item].Source, footer)
	}
	return Batch{Stage: stage, Added: added, Origins: origins, Sums: make([]Sum256, len(origins))}, nil
}

// Verdict is what Review makes of a Batch.
type Verdict struct {
	Result v1alpha1.RunResult
	Next   Next
}

// Next is how a refresh goes on after the reading.
type Next int

const (
	// Stop succeeds without a commit.
	Stop Next = iota
	// Load takes the rows into the table. A dry run shows them instead.
	Load
	// CommitNoRows changes no row, but moves last_refresh on and lets a second attempt find the Run.
	CommitNoRows
)
