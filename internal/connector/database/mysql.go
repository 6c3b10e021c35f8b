package database

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	driver "github.com/go-sql-driver/mysql"

	"daybook.dev/daybook/internal/fault"
)

type mysql struct {
	pool *sql.DB
	// conn is the only connection, so a lost one cannot be replaced by one outside the transaction.
	conn               *sql.Conn
	database, username string
}

const exactText = "utf8mb4_0900_bin"

var mysqlDialect = dialect{
	quoteMark: "`", longestName: 64, nameLength: utf8.RuneCountInString, nameUnit: "characters",
	parameter:    func(int) string { return "?" },
	instant:      "datetime(6)",
	tableOptions: innoDB + " CHARACTER SET utf8mb4 COLLATE " + exactText,
}

// mysqlSettings override any server setting that would let it change a value, or hide that it did. The timeout
// frees the locks of a pod that vanished.
const mysqlSettings = `SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, sql_notes = 1, sql_safe_updates = 0,
	wait_timeout = 3600, net_read_timeout = 3600,
	sql_mode = 'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'`

func openMySQL(ctx context.Context, c Config, security *tls.Config) (server, error) {
	config := driver.NewConfig()
	config.Net, config.Addr, config.DBName = "tcp", net.JoinHostPort(c.Host, strconv.Itoa(int(cmp.Or(c.Port, 3306)))), c.Name
	config.User, config.Passwd, config.TLS, config.Logger = c.Username, c.Password, security, &driver.NopLogger{}
	config.DialFunc = c.Dialer.Dial
	// A TINYINT(1) may hold 2, which would be read as true.
	if err := config.Apply(driver.TinyInt1IsBool(false)); err != nil {
		return nil, err
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	m := &mysql{pool: sql.OpenDB(connector), database: c.Name, username: c.Username}
	if m.conn, err = m.pool.Conn(ctx); err != nil {
		_ = m.pool.Close()
		if errors.Is(err, driver.ErrNoTLS) {
			return nil, errNoTLS
		}
		return nil, fmt.Errorf("logging in: %w", m.explain(err))
	}
	if _, err := m.exec(ctx, mysqlSettings); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *mysql) dialect() dialect { return mysqlDialect }

func (m *mysql) close() {
	_ = m.conn.Close()
	_ = m.pool.Close()
}

func arguments(texts []string) []any {
	return each(texts, func(_ int, text string) any { return text })
}

func (m *mysql) exec(ctx context.Context, statement string, args ...string) (int64, error) {
	result, err := m.conn.ExecContext(ctx, statement, arguments(args)...)
	if err != nil {
		return 0, m.explain(err)
	}
	return result.RowsAffected()
}

func (m *mysql) query(ctx context.Context, statement string, args ...string) (all [][]string, err error) {
	rows, err := m.conn.QueryContext(ctx, statement, arguments(args)...)
	if err != nil {
		return nil, m.explain(err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	row := make([]sql.NullString, len(names))
	targets := each(row, func(i int, _ sql.NullString) any { return &row[i] })
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, each(row, func(_ int, value sql.NullString) string { return value.String }))
	}
	return all, m.explain(rows.Err())
}

func (m *mysql) lock(ctx context.Context, name string) (func() error, error) {
	// On some servers Sales and sales are one table.
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToLower(name))))
	rows, err := m.query(ctx, "SELECT GET_LOCK(?, 86400)", key)
	if err == nil && rows[0][0] != "1" {
		err = fault.Transientf("the wait for another load of it was cut short")
	}
	return func() error {
		_, err := m.query(ctx, "SELECT RELEASE_LOCK(?)", key)
		return err
	}, err
}

// begin comes after the tables are made, since CREATE TABLE would end the transaction.
func (m *mysql) begin(ctx context.Context) error {
	_, err := m.exec(ctx, "START TRANSACTION")
	return err
}

var transientNumbers = []uint16{
	1021, 1037, 1038, 1041, 1114, // no disk or memory
	1040, 1203, 1226, // too many connections
	1053, 1152, 1158, 1159, 1160, 1161, 1184, 1317, 3169, 4031, // a shutdown, or a connection that was lost or ended
	1180, 1205, 1213, 3058, 3101, // a lock timeout, or a deadlock
	1290, 1836, // a replica
}

const accessDenied = 1045

// rowTooLargeWords replaces the server's advice, which is to use the text columns that the table already has.
const rowTooLargeWords = "a row is larger than MySQL can store: load fewer columns with spec.select"

// explain marks a server's error as transient or permanent, and takes the login out of it.
func (m *mysql) explain(err error) error {
	refusal, ok := errors.AsType[*driver.MySQLError](err)
	if !ok {
		if errors.Is(err, driver.ErrInvalidConn) {
			return fault.Transientf("the connection was lost: %w", err)
		}
		return err
	}
	words := strings.ReplaceAll(refusal.Message, "'"+m.username+"'", "'…'")
	if refusal.Number == accessDenied {
		words = "the server refused the login: " + words
	}
	if refusal.Number == rowTooLarge {
		words = rowTooLargeWords
	}
	if slices.Contains(transientNumbers, refusal.Number) {
		return fault.Transientf("%s (error %d)", words, refusal.Number)
	}
	return fault.Permanentf("%s (error %d)", words, refusal.Number)
}
