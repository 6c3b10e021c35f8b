package database

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// Field is a column of a result. Its Type is empty if the server states none.
type Field struct {
	schema.Column
	Kind tabular.Kind
	// IsBinary says that the values are bytes, in base64.
	IsBinary bool
	// spell turns what the server sent into the canonical spelling of Kind. It is nil where the two are the same.
	spell spelling
}

// spelling returns bytes that are valid until its next call. Its error says how to have the value sent instead.
type spelling func(sent []byte) ([]byte, error)

func newField(name string, t schema.Type, kind tabular.Kind, spell spelling) Field {
	return Field{Column: schema.Column{Name: name, Type: t}, Kind: kind, spell: spell}
}

var plainName = lazy.Regexp(`^[a-z_][a-z0-9_]*$`)

// inAdvice spells a column's name for the SQL that a message suggests.
func (d dialect) inAdvice(name string) string {
	if plainName().MatchString(name) {
		return name
	}
	return d.quote(name)
}

// refuseType is for a type with no exact counterpart. fix has a verb for the column.
func (d dialect) refuseType(name, what, fix string) error {
	return StatementError{fault.Permanentf("column %s is %s, which a table cannot hold: select %s", name, what, fmt.Sprintf(fix, d.inAdvice(name)))}
}

func textField(name string) Field {
	return newField(name, schema.Text, tabular.KindText, func(sent []byte) ([]byte, error) {
		if !utf8.Valid(sent) {
			return nil, fmt.Errorf("%s is not UTF-8: have it corrected, or cast the column to bytes", tabular.Quote(string(sent)))
		}
		return sent, nil
	})
}

func bytesField(name string) Field {
	out := []byte{}
	f := newField(name, schema.Text, tabular.KindText, func(sent []byte) ([]byte, error) {
		out = base64.StdEncoding.AppendEncode(out[:0], sent)
		return out, nil
	})
	f.IsBinary = true
	return f
}

func appendFloat(out []byte, v float64) []byte { return strconv.AppendFloat(out, v, 'g', -1, 64) }

func appendInstant(out []byte, t time.Time) []byte {
	return t.UTC().AppendFormat(out, time.RFC3339Nano)
}

const advisedPlaces = 10

// decimalField is for a type whose precision is 0 if it has none. Its values then decide.
// advised and asText are the column and its cast in SQL, for values that no decimal holds.
func decimalField(name string, precision, scale int, advised, asText string) Field {
	var mostWhole, mostPlaces int
	f := newField(name, schema.Decimal, tabular.KindDecimal, func(sent []byte) ([]byte, error) {
		// MySQL's ZEROFILL puts zeros in front.
		for len(sent) > 1 && sent[0] == '0' && sent[1] != '.' {
			sent = sent[1:]
		}
		if !infer.IsDigit(sent[len(sent)-1]) { // Only PostgreSQL has NaN and Infinity.
			return nil, fmt.Errorf("%s is no decimal: select %s::float8 or %s", sent, advised, asText)
		}
		if precision == 0 || precision > infer.DecimalDigits {
			whole, places, _ := bytes.Cut(bytes.TrimLeft(sent, "-0"), []byte("."))
			if mostWhole, mostPlaces = max(mostWhole, len(whole)), max(mostPlaces, len(places)); mostWhole+mostPlaces > infer.DecimalDigits {
				fix := asText
				if room := infer.DecimalDigits - mostWhole; room >= 0 {
					fix = fmt.Sprintf("round(%s, %d) or %s", advised, min(room, advisedPlaces), asText)
				}
				return nil, fmt.Errorf("with %s it needs more than a decimal's %d digits: select %s", tabular.Quote(string(sent)), infer.DecimalDigits, fix)
			}
		}
		return sent, nil
	})
	if f.Precision, f.Scale = infer.DecimalDigits, min(scale, infer.DecimalDigits); precision <= infer.SmallDecimalDigits {
		f.Precision = infer.SmallDecimalDigits
	}
	return f
}

// clockField is for a date or a timestamp that comes as 2026-10-17 14:30:05. isValid sees values of at least a date's length.
func clockField(name string, t schema.Type, isValid func([]byte) bool, refuse func(sent string) error) Field {
	return newField(name, t, tabular.KindTime, func(sent []byte) ([]byte, error) {
		if len(sent) < len(time.DateOnly) || !isValid(sent) {
			return nil, refuse(string(sent))
		}
		if len(sent) > len(time.DateOnly) {
			sent[len(time.DateOnly)] = 'T'
		}
		return sent, nil
	})
}
