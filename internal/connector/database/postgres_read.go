package database

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/sqltext"
)

// The ids of PostgreSQL's own types, which are the same on every server.
const (
	oidBool, oidBytea, oidText, oidVarchar   = 16, 17, 25, 1043
	oidInt8, oidInt2, oidInt4, oidOID        = 20, 21, 23, 26
	oidFloat4, oidFloat8, oidNumeric         = 700, 701, 1700
	oidDate, oidTimestamp, oidTimestampTZ    = 1082, 1114, 1184
	oidMoney, oidRecord, oidRecords, oidNone = 790, 2249, 2287, 0
)

// postgresReadSettings last for the transaction. They fix how values are spelled, and how the query's quotes are read.
const postgresReadSettings = `SELECT set_config('TimeZone', $1, true), set_config('DateStyle', 'ISO', true),
	set_config('IntervalStyle', 'iso_8601', true), set_config('extra_float_digits', '3', true),
	set_config('standard_conforming_strings', 'on', true), set_config('tcp_keepalives_idle', '60', true)`

type postgresReading struct {
	*postgres
	// categories holds pg_type.typcategory for the types that have been looked up.
	categories map[uint32]string
}

func (p *postgres) beginReading(ctx context.Context, zone *time.Location) (reading, error) {
	// One huge value would otherwise be taken into memory before it is refused.
	p.conn.Frontend().SetMaxBodyLen(2 * tabular.MaxRowBytes)
	_, err := p.exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	if err == nil {
		_, err = p.exec(ctx, postgresReadSettings, zone.String())
	}
	return &postgresReading{p, map[uint32]string{oidText: "S", oidVarchar: "S"}}, err
}

// boundStatement is a query as the server gets it. The lists go by the parameters' numbers.
type boundStatement struct {
	text   string
	names  []string
	values [][]byte
	types  []uint32
}

var parameterTypes = map[sqltext.Kind]uint32{sqltext.Text: oidNone, sqltext.Date: oidDate, sqltext.Instant: oidTimestampTZ}

// bindPostgres gives each use of a text a number of its own, since each takes its type from its place. A date keeps
// one number, so that GROUP BY can repeat an expression.
func bindPostgres(q sqltext.Query) (b boundStatement) {
	numbers := make([]int, len(q.Values))
	b.text = q.Join(func(name int) string {
		if value := q.Values[name]; numbers[name] == 0 || value.Kind == sqltext.Text {
			b.names, b.values, b.types = append(b.names, q.Names[name]), append(b.values, []byte(value.Text)), append(b.types, parameterTypes[value.Kind])
			numbers[name] = len(b.names)
		}
		return postgresDialect.parameter(numbers[name])
	})
	return b
}

func (r *postgresReading) stream(ctx context.Context, q sqltext.Query, use func([]Field, func() ([][]byte, error)) error) error {
	b := bindPostgres(q)
	described, err := r.conn.Prepare(ctx, "", b.text, b.types)
	if err != nil {
		return StatementError{r.explainQuery(err, b)}
	}
	if len(described.Fields) == 0 { // The server has the better words for one that writes.
		if _, err := r.conn.ExecParams(ctx, b.text, b.values, b.types, nil, nil).Close(); err != nil {
			return r.explainQuery(err, b)
		}
	}
	fields, formats := make([]Field, len(described.Fields)), make([]int16, len(described.Fields))
	for i, column := range described.Fields {
		if fields[i], err = r.field(ctx, column); err != nil {
			return err
		}
		switch column.DataTypeOID {
		case oidBytea, oidFloat4, oidFloat8, oidTimestampTZ:
			formats[i] = 1
		}
	}
	// The locks that Prepare took keep the columns as they were described.
	rows := r.conn.ExecParams(ctx, b.text, b.values, b.types, nil, formats)
	return use(fields, func() ([][]byte, error) {
		if rows.NextRow() {
			return rows.Values(), nil
		}
		_, err := rows.Close()
		return nil, r.explainQuery(err, b)
	})
}

func (r *postgresReading) field(ctx context.Context, column pgconn.FieldDescription) (Field, error) {
	name, advised := column.Name, postgresDialect.inAdvice(column.Name)
	switch column.DataTypeOID {
	case oidInt2, oidInt4, oidInt8, oidOID:
		return newField(name, schema.Integer, tabular.KindNumber, nil), nil
	case oidNumeric:
		precision, scale := numericSize(column.TypeModifier)
		return decimalField(name, precision, scale, advised, advised+"::text"), nil
	case oidFloat4, oidFloat8:
		return newField(name, schema.Float, tabular.KindFloat, binaryFloats()), nil
	case oidBool:
		words := [][]byte{[]byte("false"), []byte("true")}
		return newField(name, schema.Boolean, tabular.KindBoolean, func(sent []byte) ([]byte, error) { return words[tabular.OneIf(sent[0] == 't')], nil }), nil
	case oidDate:
		return clockField(name, schema.Date, isInOurEra, outOfTime(advised)), nil
	case oidTimestamp:
		return clockField(name, schema.Timestamp, isInOurEra, outOfTime(advised)), nil
	case oidTimestampTZ:
		return newField(name, schema.TimestampTZ, tabular.KindTime, binaryInstants(outOfTime(advised))), nil
	case oidBytea:
		return bytesField(name), nil
	case oidMoney:
		return Field{}, postgresDialect.refuseType(name, "money", "%s::numeric")
	}
	category, err := r.category(ctx, column.DataTypeOID)
	switch {
	case category == "A", column.DataTypeOID == oidRecords:
		err = postgresDialect.refuseType(name, "an array", "to_jsonb(%s)")
	case category == "C", column.DataTypeOID == oidRecord:
		err = postgresDialect.refuseType(name, "a record", "to_jsonb(%s)")
	}
	return textField(name), err
}

func (r *postgresReading) category(ctx context.Context, oid uint32) (string, error) {
	if _, known := r.categories[oid]; !known {
		rows, err := r.query(ctx, "SELECT typcategory FROM pg_catalog.pg_type WHERE oid = $1", fmt.Sprint(oid))
		if err != nil || len(rows) == 0 {
			return "", err
		}
		r.categories[oid] = rows[0][0]
	}
	return r.categories[oid], nil
}

// numericSize unpacks a type modifier. The scale has 11 bits and a sign, and may be above the precision.
func numericSize(modifier int32) (precision, scale int) {
	if modifier -= 4; modifier < 0 {
		return 0, 0
	}
	precision, scale = int(modifier>>16), int(modifier<<21>>21)
	return max(precision, scale, precision-scale), max(scale, 0)
}

// isInOurEra is false for infinity, a year of five digits, and BC.
func isInOurEra(sent []byte) bool { return sent[4] == '-' && infer.IsDigit(sent[len(sent)-1]) }

func outOfTime(column string) func(string) error {
	return func(sent string) error {
		if strings.HasSuffix(sent, "infinity") {
			return fmt.Errorf("a table cannot hold %s: select NULLIF(%s, '%[1]s') or %[2]s::text", sent, column)
		}
		return fmt.Errorf("%s is outside the years 1 to 9999: select %s::text", sent, column)
	}
}

func binaryFloats() spelling {
	var out []byte
	return func(sent []byte) ([]byte, error) {
		if len(sent) == 4 {
			out = appendFloat(out[:0], float64(math.Float32frombits(binary.BigEndian.Uint32(sent))))
		} else {
			out = appendFloat(out[:0], math.Float64frombits(binary.BigEndian.Uint64(sent)))
		}
		return out, nil
	}
}

// binaryInstants reads microseconds since 2000. As text, the session's zone could push 0001-01-01 into the year before.
func binaryInstants(refuse func(string) error) spelling {
	const year2000, million = 946_684_800, 1_000_000
	var out []byte
	return func(sent []byte) ([]byte, error) {
		micros := int64(binary.BigEndian.Uint64(sent))
		t := time.Unix(year2000+micros/million, micros%million*1000).UTC()
		switch out = appendInstant(out[:0], t); {
		case micros == math.MaxInt64:
			return nil, refuse("infinity")
		case micros == math.MinInt64:
			return nil, refuse("-infinity")
		case t.Year() < 1 || t.Year() > 9999:
			return nil, refuse(string(out))
		}
		return out, nil
	}
}

// statementStates is the SQLSTATE prefix for a wrong statement or a missing right.
const statementStates, untypedState, readOnlyState = "42", "42P18", "25006"

var numberedParameter = lazy.Regexp(`\$\d+`)

// explainQuery is explain in the query's own terms: with its lines and its names.
func (r *postgresReading) explainQuery(err error, b boundStatement) error {
	if _, isLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); isLong {
		return errLongRow
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	if refusal.Code == readOnlyState {
		return StatementError{fault.Permanentf("%w: %s", r.explain(err), onlyReads)}
	}
	named := *refusal
	withNames := func(text string) string {
		return numberedParameter().ReplaceAllStringFunc(text, func(parameter string) string {
			if n, _ := strconv.Atoi(parameter[1:]); n >= 1 && n <= len(b.names) {
				return "$" + b.names[n-1]
			}
			return parameter
		})
	}
	if named.Where = withNames(named.Where); refusal.Code == untypedState {
		named.Message = withNames(named.Message) + ": cast it, as in ::text"
	}
	if before := []rune(b.text); refusal.Position > 0 && int(refusal.Position) <= len(before)+1 {
		named.Message = fmt.Sprintf("line %d: %s", 1+strings.Count(string(before[:refusal.Position-1]), "\n"), named.Message)
		named.Detail = strings.TrimSpace(named.Detail + " " + named.Hint)
	}
	if strings.HasPrefix(refusal.Code, statementStates) {
		return StatementError{r.explain(&named)}
	}
	return r.explain(&named)
}

const onlyReads = "a Datasource only reads, so take out of its query what writes or locks rows"
