package database

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// postgres keeps nothing in the server's session: behind a pool, each transaction may get another, which other clients
// then inherit. So locks, settings and the stage end with the transaction, and statements have no names.
type postgres struct {
	conn     *pgconn.PgConn
	username string
}

var postgresDialect = dialect{
	quoteMark: `"`, longestName: 63, nameLength: func(name string) int { return len(name) }, nameUnit: "bytes",
	parameter: func(n int) string { return "$" + strconv.Itoa(n) },
	instant:   "timestamptz",
}

// postgresSettings has a value for everything that pgconn would otherwise take from a PG* variable or from a
// file in the home folder.
const postgresSettings = `host=unset port=5432 dbname=unset user=unset password=unset passfile='' connect_timeout=0
	sslmode=disable sslkey='' sslcert='' sslcertmode=allow sslsni=1 sslrootcert='' sslpassword='' sslnegotiation=postgres
	target_session_attrs=any min_protocol_version=3.0 max_protocol_version=3.0 channel_binding=prefer require_auth=''
	service=daybook servicefile='%s'`

func openPostgres(ctx context.Context, c Config, security *tls.Config) (server, error) {
	// PGSERVICE can only be overruled by a service that exists.
	services := filepath.Join(c.Scratch, "pg_service.conf")
	if err := os.WriteFile(services, []byte("[daybook]\n"), 0o600); err != nil {
		return nil, err
	}
	config, err := pgconn.ParseConfig(fmt.Sprintf(postgresSettings, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(services)))
	if err != nil {
		return nil, err
	}
	config.Host, config.Port, config.Database = c.Host, uint16(cmp.Or(c.Port, 5432)), c.Name
	config.User, config.Password, config.TLSConfig = c.Username, c.Password, security
	if c.Dialer.IsProxied(c.Host) {
		config.DialFunc = c.Dialer.Dial
		config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	}
	// PgBouncer carries these from session to session, and refuses most others.
	config.RuntimeParams = map[string]string{"application_name": "daybook", "client_encoding": "UTF8", "timezone": "UTC"}
	p := &postgres{username: c.Username}
	if p.conn, err = pgconn.ConnectConfig(ctx, config); err != nil {
		if strings.Contains(err.Error(), "server refused TLS") {
			return nil, errNoTLS
		}
		// The outer error names the user.
		return nil, fmt.Errorf("logging in: %w", p.explain(cmp.Or(errors.Unwrap(err), err)))
	}
	return p, nil
}

func (p *postgres) dialect() dialect { return postgresDialect }

func (p *postgres) close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = p.conn.Close(ctx)
	// After a cancelled statement the server is being asked to stop it, which the end of the process would cut off.
	select {
	case <-p.conn.CleanupDone():
	case <-ctx.Done():
	}
}

func (p *postgres) result(ctx context.Context, statement string, args []string) *pgconn.Result {
	values := each(args, func(_ int, arg string) []byte { return []byte(arg) })
	return p.conn.ExecParams(ctx, statement, values, nil, nil, nil).Read()
}

func (p *postgres) exec(ctx context.Context, statement string, args ...string) (int64, error) {
	result := p.result(ctx, statement, args)
	return result.CommandTag.RowsAffected(), p.explain(result.Err)
}

func (p *postgres) query(ctx context.Context, statement string, args ...string) (rows [][]string, err error) {
	result := p.result(ctx, statement, args)
	for _, row := range result.Rows {
		rows = append(rows, each(row, func(_ int, value []byte) string { return string(value) }))
	}
	return rows, p.explain(result.Err)
}

// lock opens a transaction, to which the lock belongs.
func (p *postgres) lock(ctx context.Context, name string) (func() error, error) {
	sum := sha256.Sum256([]byte(name))
	for _, statement := range []string{
		"BEGIN ISOLATION LEVEL READ COMMITTED",
		// The server then notices a pod that vanished, and frees its locks.
		"SET LOCAL tcp_keepalives_idle = 60",
		fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", binary.BigEndian.Uint64(sum[:])>>1),
	} {
		if _, err := p.exec(ctx, statement); err != nil {
			return nil, err
		}
	}
	return func() error {
		_, err := p.exec(ctx, "COMMIT")
		return err
	}, nil
}

func (p *postgres) begin(context.Context) error { return nil }

func (p *postgres) send(ctx context.Context, table string, columns []string, rows fitted) error {
	return rows.CSV(ctx, rows.capacities(), func(csv io.Reader) error {
		_, err := p.conn.CopyFrom(ctx, csv, fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT csv, NULL 'NULL')", table, list(columns)))
		return p.explain(err)
	})
}

// transientStates are the SQLSTATE prefixes for a lost connection, a deadlock, a lack of resources, a shutdown, a failing disk,
// a lock timeout, a standby, and an idle session's end.
var transientStates = []string{"08", "40", "53", "57", "58", "55P03", "25006", "25P03"}

// poolState is the SQLSTATE that PgBouncer gives all its own errors, so only their words tell them apart.
const poolState = "08P01"

var (
	poolLogin   = lazy.Regexp(`authentication failed$|^no such user|^login rejected|^SSL required`)
	poolRefusal = lazy.Regexp(`^no such database|in statement pooling mode$`)
)

// explain marks a server's error as transient or permanent, and takes the login and the row out of it.
func (p *postgres) explain(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	words := strings.ReplaceAll(refusal.Message, `user "`+p.username+`"`, "the user")
	fromPool := func(words *regexp.Regexp) bool {
		return refusal.Code == poolState && words.MatchString(refusal.Message)
	}
	if strings.HasPrefix(refusal.Code, "28") || fromPool(poolLogin()) {
		words = strings.NewReplacer(`"`+p.username+`"`, "in the Secret", "no such user: "+p.username, "no such user").Replace(words)
		words = "the server refused the login: " + words
	}
	for _, more := range withoutRows(refusal) {
		if more != "" {
			words += fmt.Sprintf("; %.300s", more)
		}
	}
	if isAmong(refusal.Code, transientStates) && !fromPool(poolLogin()) && !fromPool(poolRefusal()) {
		return fault.Transientf("%s (SQLSTATE %s)", words, refusal.Code)
	}
	return fault.Permanentf("%s (SQLSTATE %s)", words, refusal.Code)
}

var (
	// rowStates are the SQLSTATE prefixes for bad data, a broken constraint, a view's check, and a trigger's complaint.
	rowStates = []string{"22", "23", "44", "P0"}
	// keyStates are those among them whose detail is only a key: a duplicate, or a missing foreign key.
	keyStates = []string{"23505", "23503"}
)

// withoutRows returns an error's detail and context, without the row that either may quote. It goes by codes and
// punctuation, since the server may speak any language.
func withoutRows(refusal *pgconn.PgError) []string {
	detail, place := refusal.Detail, refusal.Where
	if isAmong(refusal.Code, rowStates) && !slices.Contains(keyStates, refusal.Code) {
		detail = ""
	}
	if end := strings.IndexAny(place, ":：\"«»“„「\n"); end >= 0 {
		place = strings.TrimSpace(place[:end])
	}
	return []string{detail, place}
}

func isAmong(code string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(code, prefix) })
}
