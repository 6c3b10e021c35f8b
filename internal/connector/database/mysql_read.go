package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/sqltext"
)

// mysqlReadSettings keep the server from cutting a result short, or from giving up on a slow reader.
const mysqlReadSettings = `SET sql_select_limit = 18446744073709551615, group_concat_max_len = 16777216, net_write_timeout = 3600`

// unwantedModes would make a query's quotes mean something else than they did to the checker, or forbid it to name a zero date.
// The server's other modes stay, so that the query means what it does in any other client.
var unwantedModes = []string{"NO_BACKSLASH_ESCAPES", "NO_ZERO_DATE", "NO_ZERO_IN_DATE", "TRADITIONAL"}

const (
	unknownZone, notAllowed, readOnlyTransaction = 1298, 1290, 1792
	tableChanged, queryTimeout                   = 1412, 3024
)

// lossWarnings say that the server went on with a value that it had cut or could not convert.
var lossWarnings = []string{"1260", "1264", "1292", "1301", "1366"}

type mysqlReading struct {
	*mysql
	zone *time.Location
	// isFixed says that the zone has had one offset for as long as a TIMESTAMP reaches back.
	isFixed bool
	// probed holds the columns of each statement that has been looked at.
	probed map[string][]*sql.ColumnType
}

func (m *mysql) beginReading(ctx context.Context, zone *time.Location) (reading, error) {
	epoch := time.Unix(0, 0).In(zone)
	_, change := epoch.ZoneBounds()
	r, zoneName := &mysqlReading{mysql: m, zone: zone, isFixed: change.IsZero(), probed: map[string][]*sql.ColumnType{}}, zone.String()
	if r.isFixed {
		zoneName = epoch.Format("-07:00")
	}
	_, err := m.conn.ExecContext(ctx, "SET time_zone = ?", zoneName)
	if hasNumber(err, unknownZone) {
		return nil, fault.Permanentf("the server does not know the time zone %s: have its zones loaded with mysql_tzinfo_to_sql, or set spec.timeZone to UTC", zone)
	} else if err != nil {
		return nil, m.explain(err)
	}
	modes, err := m.query(ctx, "SELECT @@GLOBAL.sql_mode")
	if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(strings.Split(modes[0][0], ","), func(mode string) bool { return slices.Contains(unwantedModes, mode) })
	if _, err := m.exec(ctx, mysqlReadSettings+", sql_mode = ?", strings.Join(kept, ",")); err != nil {
		return nil, err
	}
	// The whole session only reads, since CREATE or DROP would end the transaction first.
	if _, err = m.exec(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"); err == nil {
		_, err = m.exec(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT")
	}
	return r, err
}

var mysqlParameters = map[sqltext.Kind]string{sqltext.Text: "?", sqltext.Date: "CAST(? AS DATE)", sqltext.Instant: "CAST(? AS DATETIME)"}

// bindMySQL gives an instant as the session's clock shows it, which is how the server compares it.
func bindMySQL(q sqltext.Query, zone *time.Location) (text string, args []any) {
	text = q.Join(func(name int) string {
		value := q.Values[name]
		if t, err := time.Parse(time.RFC3339, value.Text); err == nil && value.Kind == sqltext.Instant {
			value.Text = t.In(zone).Format(time.DateTime)
		}
		args = append(args, value.Text)
		return mysqlParameters[value.Kind]
	})
	return text, args
}

func (r *mysqlReading) stream(ctx context.Context, q sqltext.Query, use func([]Field, func() ([][]byte, error)) error) error {
	text, args := bindMySQL(q, r.zone)
	text, columns, err := r.withInstants(ctx, text, args)
	if err != nil {
		return err
	}
	// Only a prepared statement has its floats sent whole.
	statement, err := r.conn.PrepareContext(ctx, text)
	if err != nil {
		return StatementError{r.explainQuery(err)}
	}
	defer statement.Close()
	running, abandon := context.WithCancel(ctx)
	defer abandon()
	rows, err := statement.QueryContext(running, args...)
	if err != nil {
		return r.explainQuery(err)
	}
	defer rows.Close()
	defer abandon() // Close alone would read all rows that are left.
	inSeconds := columns != nil
	if !inSeconds {
		if columns, err = rows.ColumnTypes(); err != nil {
			return r.explainQuery(err)
		}
	}
	fields, cells, targets := make([]Field, len(columns)), make([][]byte, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		if fields[i], err = r.field(column, inSeconds); err != nil {
			return err
		}
		targets[i] = &mysqlCell{cell: &cells[i], spare: []byte{}}
	}
	return use(fields, func() ([][]byte, error) {
		if rows.Next() {
			return cells, r.explainQuery(rows.Scan(targets...))
		}
		if err := rows.Err(); err != nil {
			return nil, r.explainQuery(err)
		}
		return nil, r.checkLosses(ctx)
	})
}

// withInstants has a statement's TIMESTAMP columns sent as seconds since 1970, since the server would send them as the
// session's clock shows them, and an hour comes twice where clocks go back. It returns columns only if it did so.
func (r *mysqlReading) withInstants(ctx context.Context, text string, args []any) (string, []*sql.ColumnType, error) {
	columns, known := r.probed[text]
	if !known && !r.isFixed {
		var err error
		// What is wrong with the statement is better said of the statement itself.
		if columns, err = r.probe(ctx, text, args); err != nil && !fault.IsPermanent(err) {
			return "", nil, err
		}
		r.probed[text] = columns
	}
	if !slices.ContainsFunc(columns, isTimestamp) {
		return text, nil, nil
	}
	names := each(columns, func(i int, _ *sql.ColumnType) string { return "c" + strconv.Itoa(i) })
	selected := each(columns, func(i int, c *sql.ColumnType) string {
		if isTimestamp(c) {
			return "UNIX_TIMESTAMP(" + names[i] + ")"
		}
		return names[i]
	})
	// Merged into the outer query, the column would pass through the local clock after all.
	return fmt.Sprintf("SELECT /*+ NO_MERGE(daybook) */ %s FROM (%s\n) AS daybook (%s)", list(selected), text, list(names)), columns, nil
}

func isTimestamp(c *sql.ColumnType) bool { return c.DatabaseTypeName() == "TIMESTAMP" }

func (r *mysqlReading) probe(ctx context.Context, text string, args []any) ([]*sql.ColumnType, error) {
	rows, err := r.conn.QueryContext(ctx, "SELECT * FROM ("+text+"\n) AS daybook LIMIT 0", args...)
	if err != nil {
		return nil, r.explainQuery(err)
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	return columns, errors.Join(err, rows.Err())
}

func (r *mysqlReading) checkLosses(ctx context.Context) error {
	warnings, err := r.query(ctx, "SHOW WARNINGS")
	for _, warning := range warnings {
		if level, code, words := warning[0], warning[1], warning[2]; level != "Note" && slices.Contains(lossWarnings, code) {
			return fault.Permanentf("the server changed a value to go on with the query: %.200s (warning %s): "+
				"compare and cast only values that fit the type", words, code)
		}
	}
	return err
}

func (r *mysqlReading) explainQuery(err error) error {
	if refusal, ok := errors.AsType[*driver.MySQLError](err); ok {
		switch refusal.Number {
		case readOnlyTransaction, notAllowed:
			return StatementError{fault.Permanentf("%w: %s", r.explain(err), onlyReads)}
		case tableChanged, queryTimeout:
			return fault.Transientf("%w", r.explain(err))
		}
	}
	return r.explain(err)
}

func (r *mysqlReading) field(column *sql.ColumnType, inSeconds bool) (Field, error) {
	name, advised := column.Name(), mysqlDialect.inAdvice(column.Name())
	switch typeName := strings.TrimPrefix(column.DatabaseTypeName(), "UNSIGNED "); typeName {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "YEAR":
		return newField(name, schema.Integer, tabular.KindNumber, nil), nil
	case "DECIMAL":
		precision, scale, _ := column.DecimalSize()
		return decimalField(name, int(precision), int(scale), advised, "CAST("+advised+" AS CHAR)"), nil
	case "FLOAT", "DOUBLE":
		return newField(name, schema.Float, tabular.KindFloat, nil), nil
	case "DATE":
		return clockField(name, schema.Date, isRealDate, noDate(advised)), nil
	case "DATETIME":
		return clockField(name, schema.Timestamp, isRealDate, noDate(advised)), nil
	case "TIMESTAMP":
		if !inSeconds && !r.isFixed {
			return Field{}, StatementError{fault.Permanentf("column %s is a TIMESTAMP, which is read exactly only from a query that can stand "+
				"in FROM: give each column a short name of its own with AS", name)}
		}
		return newField(name, schema.TimestampTZ, tabular.KindTime, r.instants(inSeconds, noDate(advised))), nil
	case "CHAR", "VARCHAR", "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "ENUM", "SET", "JSON", "TIME":
		return textField(name), nil
	case "BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB":
		return bytesField(name), nil
	case "NULL":
		return newField(name, "", tabular.KindText, nil), nil
	case "BIT":
		return Field{}, mysqlDialect.refuseType(name, "a BIT", "CAST(%s AS UNSIGNED)")
	case "GEOMETRY":
		return Field{}, mysqlDialect.refuseType(name, "a GEOMETRY", "ST_AsText(%s)")
	case "VECTOR":
		return Field{}, mysqlDialect.refuseType(name, "a VECTOR", "VECTOR_TO_STRING(%s)")
	default:
		return Field{}, mysqlDialect.refuseType(name, "of an unknown type", "CAST(%s AS CHAR)")
	}
}

func isRealDate(sent []byte) bool {
	day, err := time.Parse(time.DateOnly, string(sent[:len(time.DateOnly)]))
	return err == nil && day.Year() > 0
}

const zeroDate = "0000-00-00"

func noDate(column string) func(string) error {
	return func(sent string) error {
		if strings.HasPrefix(sent, zeroDate) {
			return fmt.Errorf("%s is no date: select IF(%s = 0, NULL, %[2]s) or CAST(%[2]s AS CHAR)", zeroDate, column)
		}
		return fmt.Errorf("%s is no date: have it corrected, or select CAST(%s AS CHAR)", sent, column)
	}
}

func (r *mysqlReading) instants(inSeconds bool, refuse func(string) error) spelling {
	var out []byte
	return func(sent []byte) (_ []byte, err error) {
		var t time.Time
		if inSeconds {
			var since time.Duration
			if since, err = time.ParseDuration(string(sent) + "s"); since == 0 {
				return nil, refuse(zeroDate)
			}
			t = time.Unix(0, 0).Add(since)
		} else {
			t, err = time.ParseInLocation(time.DateTime, string(sent), r.zone)
		}
		if err != nil {
			return nil, refuse(string(sent))
		}
		out = appendInstant(out[:0], t)
		return out, nil
	}
}

// mysqlCell takes a value from the driver as text, and copies none that is text already.
type mysqlCell struct {
	cell  *[]byte
	spare []byte
}

func (c *mysqlCell) Scan(value any) error {
	switch c.spare = c.spare[:0]; v := value.(type) {
	case nil:
		*c.cell = nil
		return nil
	case []byte:
		if len(v) > 0 {
			*c.cell = v
			return nil
		}
	case int64:
		c.spare = strconv.AppendInt(c.spare, v, 10)
	case float32:
		c.spare = appendFloat(c.spare, float64(v))
	case float64:
		c.spare = appendFloat(c.spare, v)
	default:
		return fault.Permanentf("the driver gave a %T: cast the column to CHAR", value)
	}
	*c.cell = c.spare
	return nil
}
