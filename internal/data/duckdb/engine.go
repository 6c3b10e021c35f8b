// Package duckdb does the work on rows, in DuckDB: it scans data files, filters, partitions and rewrites them, and
// streams rows into Go. Users' SQL runs in package sandbox, and merging by key is in package upsert.
package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/fault"
)

const (
	// DefaultMemory is what a process may use when nobody has said.
	DefaultMemory = 1 << 30
	// memoryPerThread is what one thread needs to hold a row group while it writes Parquet.
	memoryPerThread = 128 << 20
)

// ErrMemory is in the error of a statement that ran out of memory.
var ErrMemory = errors.New("the work does not fit in memory")

// Options bound what an Engine may use.
type Options struct {
	// Dir is an existing folder for the files that the engine writes and for what does not fit in memory.
	Dir string
	// MemoryLimit is the bytes that the whole process may use. Default: 1 GiB.
	MemoryLimit int64
	// Percent is DuckDB's part of that. The rest is for Go, and for the allocations that DuckDB does not count. Default: 60.
	Percent int64
	// SpillLimit caps the bytes that overflow from memory to Dir. Default: what the disk has.
	SpillLimit int64
	// Scratch, if set, limits all that the engine writes. Engines with the same Options share it.
	Scratch *Scratch
	// Zone is where a time without an offset is read. Default: UTC.
	Zone *time.Location
}

// Engine is one in-memory database. It is not safe for concurrent use.
type Engine struct {
	db      *sql.DB
	conn    *sql.Conn
	dir     string
	options Options
	// names counts the names given out, so that each is new.
	names int
}

// Open starts an engine that loads no extension.
func Open(ctx context.Context, o Options) (*Engine, error) {
	dir, err := os.MkdirTemp(o.Dir, "engine-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("making the engine's folder: %w", err)
	}
	connector, err := duckdb.NewConnector("?"+o.settings(dir).Encode(), nil)
	if err != nil {
		return nil, fmt.Errorf("starting DuckDB: %w", err)
	}
	if o.Scratch != nil {
		o.Scratch.dirs = append(o.Scratch.dirs, dir)
	}
	o.Zone = cmp.Or(o.Zone, time.UTC)
	e := &Engine{db: sql.OpenDB(connector), dir: dir, options: o}
	if e.conn, err = e.db.Conn(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("starting DuckDB: %w", err), e.db.Close())
	}
	if _, err := e.Exec(ctx, "SET TimeZone = "+sqltext.Literal(o.Zone.String())); err != nil {
		return nil, errors.Join(fmt.Errorf("setting the zone %s: %w", o.Zone, err), e.Close())
	}
	return e, nil
}

func (o Options) settings(dir string) url.Values {
	memory := cmp.Or(o.MemoryLimit, DefaultMemory) * cmp.Or(o.Percent, 60) / 100
	threads := max(1, min(int64(runtime.GOMAXPROCS(0)), memory/memoryPerThread))
	settings := url.Values{
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
		"enable_external_file_cache":   {"false"},
		"memory_limit":                 {fmt.Sprintf("%dB", memory)},
		"read_ahead_depth":             {"0"}, // The files are local, and row groups that wait are not counted in the limit.
		"threads":                      {strconv.FormatInt(threads, 10)},
		"temp_directory":               {filepath.Join(dir, "spill")},
	}
	if o.SpillLimit > 0 {
		settings.Set("max_temp_directory_size", fmt.Sprintf("%dB", o.SpillLimit))
	}
	return settings
}

// Options returns what the engine was opened with. Their Zone is set.
func (e *Engine) Options() Options { return e.options }

func (e *Engine) memory() int64 { return cmp.Or(e.options.MemoryLimit, DefaultMemory) }

// Close ends the database. The files that it wrote stay.
func (e *Engine) Close() error { return errors.Join(e.conn.Close(), e.db.Close()) }

// Exec runs a statement and returns how many rows it wrote.
func (e *Engine) Exec(ctx context.Context, statement string, args ...any) (int64, error) {
	ctx, stop := e.options.Scratch.Watch(ctx)
	defer stop()
	result, err := e.conn.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, explain(ctx, err)
	}
	return result.RowsAffected()
}

// Query scans each row of a small answer, such as a count, into targets, and then calls visit if that is not nil.
// The driver holds the whole answer in memory, so a relation's rows go through Stream.
func (e *Engine) Query(ctx context.Context, query string, args, targets []any, visit func() error) error {
	ctx, stop := e.options.Scratch.Watch(ctx)
	defer stop()
	rows, err := e.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return explain(ctx, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if visit == nil {
			continue
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return explain(ctx, rows.Err())
}

// OnOneThread calls work with DuckDB limited to one thread.
func (e *Engine) OnOneThread(ctx context.Context, work func() error) error {
	var threads int
	if err := e.Query(ctx, "SELECT current_setting('threads')", nil, []any{&threads}, nil); err != nil {
		return err
	} else if threads == 1 { // The setting may be locked.
		return work()
	}
	if _, err := e.Exec(ctx, "SET threads = 1"); err != nil {
		return err
	}
	err := work()
	_, restoreErr := e.Exec(context.WithoutCancel(ctx), "SET threads = "+strconv.Itoa(threads))
	return errors.Join(err, restoreErr)
}

// explain names the setting that fixes an error of DuckDB's, where there is one.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cause, ok := errors.AsType[*duckdb.Error](err)
	if !ok || cause.Type != duckdb.ErrorTypeOutOfMemory {
		return err
	}
	summary, _, _ := strings.Cut(cause.Msg, "\n")
	if strings.Contains(cause.Msg, "max_temp_directory_size") {
		return fault.Permanentf("the work does not fit on the scratch disk (%s): raise spec.worker.scratchSize", summary)
	}
	return fault.Permanentf("%w (%s): raise the memory in spec.worker.resources", ErrMemory, summary)
}

// NewName returns a name that no table, function or file of this engine has.
func (e *Engine) NewName(stem string) string {
	e.names++
	return stem + strconv.Itoa(e.names)
}

// NewPath returns the path of a file that does not exist yet, in the engine's folder.
func (e *Engine) NewPath(stem string) string { return filepath.Join(e.dir, e.NewName(stem)) }
