// Package iceberg reads and commits to Apache Iceberg (v2) tables in a folder of a store, with no catalog.
//
// A refresh opens the table, asks FindRun whether an earlier attempt has already committed, gives its columns
// field ids with Assign, uploads data files and commits. On ErrConflict it discards them and opens the table again.
//
// Names that Iceberg reserves are changed as data files and schemas go in, and back as schemas come out. Callers
// never see the stored names, and must read data files by field id.
package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	icetable "github.com/apache/iceberg-go/table"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/schema"
)

// Owner is the Datasource that a table belongs to.
type Owner struct{ Namespace, Name string }

func (o Owner) String() string { return o.Namespace + "/" + o.Name }

// State is a summary of a table's metadata.
type State struct {
	// Exists is false until the first commit.
	Exists bool
	// Location is the table's folder as other readers name it.
	Location      string
	Owner         Owner
	FormatVersion int
	// Snapshot is the current snapshot's id, in decimal.
	Snapshot string
	Rows     int64
	// LastRefresh and LatestAt are zero until a commit sets them.
	LastRefresh time.Time
	LatestAt    time.Time
}

// Table is one version of a table: the one that was opened, or that it committed since.
// The uploads and Fetch may be called concurrently; the other methods may not.
type Table struct {
	folder
	// version is the N of the metadata file, and 0 with no metadata when the table is absent.
	version int
	// basis is the version that metadata was read from: version itself, unless a Recovery skipped that.
	basis int
	// lost is why version could not be read, if a Recovery skipped it.
	lost     error
	recovery Recovery
	metadata icetable.Metadata
	state    State
	columns  schema.Columns
	// renamed holds the stored names of the columns that have another, by their folded names.
	renamed map[string]string
	// versions holds the store's time stamp for each metadata file.
	versions map[int]time.Time
	// spared is a version that CleanUp leaves, or 0.
	spared int
	// onlyVersionsDue says that the last commit asked for a clean-up of nothing but old versions.
	onlyVersionsDue bool

	// manifests caches the manifests of each snapshot that has been read.
	manifests map[int64][]manifest
	// records caches each record that has been read, by its path in a summary.
	records sync.Map

	// staged spares Entries the reading of the record that this Table wrote last.
	staged struct {
		name    string
		entries []book.Entry
	}

	mutex sync.Mutex
	// uncommitted holds the paths written through this Table that no commit refers to.
	uncommitted map[string]bool
}

// Open reads the newest version of the table in the folder at path. It creates nothing: an absent table
// is an empty one, which the first commit makes. Another owner's table, or a newer format, is refused.
func Open(ctx context.Context, store connector.TableStore, path string, owner Owner) (*Table, error) {
	return Recover(ctx, store, path, owner, Recovery{})
}

// Recover is Open for a refresh with force.
func Recover(ctx context.Context, store connector.TableStore, path string, owner Owner, recovery Recovery) (*Table, error) {
	t := &Table{
		recovery:    recovery,
		folder:      folder{store: store, path: path},
		manifests:   map[int64][]manifest{},
		uncommitted: map[string]bool{},
	}
	t.state = State{Location: t.location(), Owner: owner, FormatVersion: FormatVersion}
	if err := t.load(ctx); err != nil {
		return nil, fmt.Errorf("opening the table at %s: %w", t.location(), err)
	}
	return t, nil
}

func (t *Table) load(ctx context.Context) error {
	version, stamps, err := t.findNewest(ctx)
	if err != nil || version == 0 {
		return err
	}
	metadata, err := t.readVersion(ctx, version)
	if _, listed := stamps[version]; errors.Is(err, fs.ErrNotExist) {
		if newest, _, _, _ := t.listVersions(ctx); newest > version { // A clean-up has overtaken this reader.
			return t.load(ctx)
		} else if !listed {
			err = damagef("%s is lost, though %s names it as the newest version: %s", t.versionPath(version), hintName, adviceForVersion)
		}
	}
	t.versions = stamps
	switch {
	case IsDamage(err) && t.recovery.WithoutNewest:
		return t.fallBack(ctx, version, err)
	case err != nil:
		return err
	}
	return t.setVersion(version, metadata)
}

func (t *Table) setVersion(version int, metadata icetable.Metadata) error {
	state, err := stateOf(metadata, t.state.Owner, t.recovery.FormerName)
	if err != nil {
		return err
	}
	columns, err := columnsOf(metadata.CurrentSchema(), metadata.Properties())
	if err != nil {
		return err
	}
	state.Location = t.location()
	t.version, t.basis, t.lost = version, version, nil
	t.metadata, t.state, t.columns = metadata, state, columns
	t.renamed = renamedIn(metadata.CurrentSchema())
	return nil
}

// State returns a summary of the table's metadata.
func (t *Table) State() State { return t.state }

// WasMoved reports whether the metadata names the files where they used to be, as it does until the next commit.
func (t *Table) WasMoved() bool { return t.state.Exists && t.metadata.Location() != t.location() }

// Columns returns the current columns, with their field ids and stored readings.
func (t *Table) Columns() schema.Columns { return slices.Clone(t.columns) }

// Secret returns the table's UUID: random bytes that never change, known only to those who can read the table.
func (t *Table) Secret() []byte {
	id := t.metadata.TableUUID()
	return id[:]
}
