// Package database loads rows into a table of PostgreSQL or MySQL: whole, unchanged and once. It also reads
// the results of queries, from a Snapshot.
package database

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/data/schema"
)

const loginTimeout, closeTimeout = 30 * time.Second, 5 * time.Second

// Config is a server and a login.
type Config struct {
	v1alpha1.DatabaseConnection
	Dialer             egress.Dialer
	CABundle           string
	Username, Password string
	// Scratch is a folder in which a small file may be written.
	Scratch string
}

// Rows can be read several times. Each method takes one capacity for each column.
type Rows interface {
	Columns() schema.Columns
	// Check fails at a value that would not arrive unchanged.
	Check(ctx context.Context, to []schema.Capacity) error
	// CSV has no header, each value in double quotes, and the bare word NULL for null.
	CSV(ctx context.Context, to []schema.Capacity, read func(io.Reader) error) error
	// Each gives the values as text, and nil for null.
	Each(ctx context.Context, to []schema.Capacity, visit func([]*string) error) error
}

// Table is a table's name. With no Schema it is where the login looks by default.
type Table struct{ Schema, Name string }

func (t Table) String() string { return t.Schema + "." + t.Name }

// Load is what one Run does to a table.
type Load struct {
	// ID names the delivery in the ledger, and Digest its rows. ID holds none of % and _.
	ID, Digest string
	// RunUID is how earlier releases named it there.
	RunUID string
	// Gate is passed just before the commit.
	Gate  *connector.Gate
	Table Table
	Mode  v1alpha1.LoadMode
	Rows  Rows
	Count int64
	// Keys are the columns by which Merge finds a row, named as in Rows. No two of Rows have the same.
	Keys []string
	// Partitions are those that ReplacePartition clears. Their columns are named as in Rows.
	Partitions Rows
}

// Outcome is what a load did, or would do.
type Outcome struct {
	Table Table
	// Created describes each thing that was missing.
	Created []string
	Rows    int64
	Removed int64
	// Repeated is set when an earlier attempt had taken effect. Rows and Digest are then that attempt's.
	Repeated bool
	Digest   string
}

// Session is one connection, for one load or one Snapshot. Closing it undoes a load that did not end.
type Session struct {
	server  server
	secrets *redact.Secrets
}

// server is what differs between the databases.
type server interface {
	// query runs one statement with text for its parameters, and returns its rows, with "" for null.
	query(ctx context.Context, statement string, args ...string) ([][]string, error)
	// exec returns how many rows a statement changed.
	exec(ctx context.Context, statement string, args ...string) (int64, error)
	// send bulk-loads rows into the columns of a table whose name is quoted.
	send(ctx context.Context, table string, columns []string, rows fitted) error
	// locate fills in the table's schema.
	locate(ctx context.Context, t Table) (Table, error)
	// describe returns no columns for a missing table, and fails for one that a transaction does not cover.
	describe(ctx context.Context, t Table) ([]column, error)
	// missingSchema reports whether the schema is to be created.
	missingSchema(ctx context.Context, name string) (bool, error)
	// lock waits until no other session has the name. It holds it until release, or else at least until the commit.
	lock(ctx context.Context, name string) (release func() error, err error)
	// begin opens the transaction, unless lock has.
	begin(ctx context.Context) error
	// newColumn is the column that a created table gets.
	newColumn(c schema.Column) column
	// createTable makes a table whose name is quoted.
	createTable(ctx context.Context, table string, columns []column) error
	// createStage makes the temporary table stageTable, with the columns of stageNames.
	createStage(ctx context.Context, columns, keys []column) error
	// merge and clear apply the stage to a table whose name is quoted.
	merge(ctx context.Context, table string, columns, keys []column) error
	clear(ctx context.Context, table string, keys []column) (int64, error)
	// beginReading opens a read-only transaction in place of a load.
	beginReading(ctx context.Context, zone *time.Location) (reading, error)
	dialect() dialect
	close()
}

// Open logs in.
func Open(ctx context.Context, c Config) (*Session, error) {
	open := openPostgres
	if c.Driver == v1alpha1.MySQL {
		open = openMySQL
	}
	security, err := c.tlsConfig()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	server, err := open(ctx, c, security)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, explainCertificate(untrusted)
	}
	secrets := redact.New(c.Password)
	if err != nil {
		return nil, secrets.ScrubError(err)
	}
	return &Session{server, secrets}, nil
}

// Close ends the connection.
func (s *Session) Close() { s.server.close() }
