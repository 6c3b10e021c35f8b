// Package publish tells an Iceberg catalog of a table's commits, so that other engines see them.
//
// The table's folder is the truth, and nothing is remembered of earlier tries: each compares the catalog's entry with
// the newest version, and changes the entry on condition that it is still as it was read. The entry is read before
// the version, so a slow writer cannot take it back to an older one.
package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/runenv"
)

const (
	// longestTry keeps a silent catalog from holding up the Outputs that wait for the refresh.
	longestTry = time.Minute
	maxRaces   = 3
	// maxFailureBytes leaves room in the report for the book's page.
	maxFailureBytes = 400
)

var (
	errRace = errors.New("another writer changed the entry at the same time")
	// Nothing tells another table from this one at another address, so errForeign holds up the clean-up like any error.
	errForeign = errors.New("that name belongs to another table, which is left alone: set spec.table.catalog.table to a free one, " +
		"or if the entry is this table at another address, unregister it without deleting files")
	errMoved = errors.New("the table was moved, and engines would look for its files in the former folder until its next commit: run a refresh with force")
)

// Outcome is how a try ended.
type Outcome struct {
	// Status is nil for a table with no catalog.
	Status *v1alpha1.CatalogStatus
	// Note is for the Run's result. There is one whenever MayCleanUp is false.
	Note string
	// MayCleanUp says that no engine needs, through the catalog, a file that the table's snapshots do not.
	MayCleanUp bool
}

// catalog is one table's entry.
type catalog interface {
	// follow brings the entry to the table's newest version, or fails with errRace. It reports whether the entry had
	// strayed: to a snapshot that has expired, or that another program wrote.
	follow(ctx context.Context, table *iceberg.Table) (strayed bool, _ error)
	close()
}

// Table brings a Datasource's catalog, if it has one, up to its table, which must exist.
func Table(ctx context.Context, env runenv.Env, p *plan.Plan, table *iceberg.Table) Outcome {
	entry := p.Datasource.CatalogOrDefault(p.Namespace, p.Name)
	if entry == nil {
		return Outcome{MayCleanUp: true}
	}
	limit := min(longestTry, p.Datasource.TimeoutOrDefault()/10)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	strayed, err := try(ctx, env, p.Connections[entry.ConnectionRef.Name], entry, table)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("gave up after %s: %w", limit, err)
	}
	outcome := Outcome{Status: &v1alpha1.CatalogStatus{Entry: entry.String()}}
	switch {
	case err != nil:
		outcome.Status.Failure = report.Cut(err.Error(), maxFailureBytes)
		outcome.Note = fmt.Sprintf("%s is behind: %v", entry, err)
	case strayed: // A query may still be reading the files that it pointed at.
		outcome.Note = entry.String() + " was at a snapshot that has expired, or that another program wrote, and now shows the table again"
	default:
		outcome.MayCleanUp = true
	}
	return outcome
}

func try(ctx context.Context, env runenv.Env, on v1alpha1.ConnectionSpec, entry *v1alpha1.CatalogSpec, table *iceberg.Table) (strayed bool, _ error) {
	if table.WasMoved() {
		return false, errMoved
	}
	open := openREST
	if on.Database != nil {
		open = openJDBC
	}
	c, err := open(ctx, env, on, entry)
	if err != nil {
		return false, err
	}
	defer c.close()
	for races := 1; ; races++ {
		found, err := c.follow(ctx, table)
		if strayed = strayed || found; !errors.Is(err, errRace) || races == maxRaces {
			return strayed, err
		}
	}
}
