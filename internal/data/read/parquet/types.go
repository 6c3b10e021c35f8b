package parquet

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/parquet"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
)

const (
	clockLayout     = "15:04:05.999999999"
	timestampLayout = time.DateOnly + "T" + clockLayout
)

// newLeaf chooses how a column's values are spelled, from its physical and logical types.
func newLeaf(column *pqschema.Column) *leaf {
	l := &leaf{column: column}
	switch column.PhysicalType() {
	case parquet.Types.Boolean:
		l.is(tabular.KindBoolean, schema.Boolean)
		l.decode = spelled(strconv.AppendBool)
	case parquet.Types.Int32:
		spell := l.integers(1<<32 - 1)
		l.decode = spelled(func(out []byte, v int32) []byte { return spell(out, int64(v)) })
	case parquet.Types.Int64:
		l.decode = spelled(l.integers(1<<64 - 1))
	case parquet.Types.Int96:
		l.is(tabular.KindTime, schema.Timestamp)
		l.decode = spelled(func(out []byte, v parquet.Int96) []byte { return v.ToTime().AppendFormat(out, timestampLayout) })
	case parquet.Types.Float:
		l.is(tabular.KindFloat, schema.Float)
		l.decode = spelled(func(out []byte, v float32) []byte { return appendFloat(out, float64(v)) })
	case parquet.Types.Double:
		l.is(tabular.KindFloat, schema.Float)
		l.decode = spelled(appendFloat)
	case parquet.Types.ByteArray:
		spell := l.bytes()
		l.decode = spelled(func(out []byte, v parquet.ByteArray) []byte { return spell(out, v) })
	default:
		spell := l.bytes()
		l.decode = spelled(func(out []byte, v parquet.FixedLenByteArray) []byte { return spell(out, v) })
	}
	return l
}

func (l *leaf) is(k tabular.Kind, t schema.Type) { l.kind, l.stated.Type = k, t }

func appendFloat(out []byte, v float64) []byte { return strconv.AppendFloat(out, v, 'g', -1, 64) }

// halfFloat reads a float of 16 bits. The library is wrong about the subnormal ones.
func halfFloat(stored []byte) float64 {
	const exponentBits, fractionBits, leastExponent = 0x7c00, 0x03ff, -24
	half := float16.FromLEBytes(stored)
	if half.Uint16()&exponentBits != 0 {
		return float64(half.Float32())
	}
	return math.Copysign(math.Ldexp(float64(half.Uint16()&fractionBits), leastExponent), float64(half.Float32()))
}

// integers returns how to write a value that is stored as an integer. mask has a bit for each stored bit.
func (l *leaf) integers(mask uint64) func([]byte, int64) []byte {
	l.is(tabular.KindNumber, schema.Integer)
	switch t := l.column.LogicalType().(type) {
	case pqschema.NullLogicalType:
		l.stated.Type = ""
	case pqschema.IntLogicalType:
		if !t.IsSigned() {
			return func(out []byte, v int64) []byte { return strconv.AppendUint(out, uint64(v)&mask, 10) }
		}
	case pqschema.DecimalLogicalType:
		spell, unscaled := l.decimals(t), new(big.Int)
		return func(out []byte, v int64) []byte { return spell(out, unscaled.SetInt64(v)) }
	case pqschema.DateLogicalType:
		l.is(tabular.KindTime, schema.Date)
		return func(out []byte, v int64) []byte {
			return time.Unix(v*24*3600, 0).UTC().AppendFormat(out, time.DateOnly)
		}
	case pqschema.TimeLogicalType:
		l.is(tabular.KindText, schema.Text)
		return times(t.TimeUnit(), clockLayout)
	case pqschema.TimestampLogicalType:
		if l.is(tabular.KindTime, schema.Timestamp); !t.IsAdjustedToUTC() {
			return times(t.TimeUnit(), timestampLayout)
		}
		l.stated.Type = schema.TimestampTZ
		return times(t.TimeUnit(), time.RFC3339Nano)
	}
	return func(out []byte, v int64) []byte { return strconv.AppendInt(out, v, 10) }
}

func times(unit pqschema.TimeUnitType, layout string) func([]byte, int64) []byte {
	instant := func(v int64) time.Time { return time.Unix(0, v) }
	switch unit {
	case pqschema.TimeUnitMillis:
		instant = time.UnixMilli
	case pqschema.TimeUnitMicros:
		instant = time.UnixMicro
	}
	return func(out []byte, v int64) []byte { return instant(v).UTC().AppendFormat(out, layout) }
}

// bytes returns how to write a value that is stored as bytes.
func (l *leaf) bytes() func(out, v []byte) []byte {
	l.is(tabular.KindText, schema.Text)
	switch t := l.column.LogicalType().(type) {
	case pqschema.StringLogicalType, pqschema.EnumLogicalType, pqschema.JSONLogicalType:
		l.isVerbatim = true
		return func(out, v []byte) []byte { return append(out, clipped(v)...) }
	case pqschema.UUIDLogicalType:
		return func(out, v []byte) []byte {
			return fmt.Appendf(out, "%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
		}
	case pqschema.Float16LogicalType:
		l.is(tabular.KindFloat, schema.Float)
		return func(out, v []byte) []byte { return appendFloat(out, halfFloat(v)) }
	case pqschema.DecimalLogicalType:
		spell, unscaled, span, one := l.decimals(t), new(big.Int), new(big.Int), big.NewInt(1)
		return func(out, v []byte) []byte {
			if unscaled.SetBytes(v); len(v) > 0 && v[0] >= 0x80 {
				unscaled.Sub(unscaled, span.Lsh(one, uint(8*len(v))))
			}
			return spell(out, unscaled)
		}
	}
	l.isBinary = true
	return func(out, v []byte) []byte { return base64.StdEncoding.AppendEncode(out, clipped(v)) }
}

// clipped saves copying all of a value that is too long for a row. What it leaves is still too long.
func clipped(v []byte) []byte { return v[:min(len(v), tabular.MaxRowBytes+1)] }

func (l *leaf) decimals(t pqschema.DecimalLogicalType) func([]byte, *big.Int) []byte {
	l.kind = tabular.KindDecimal
	scale := int(t.Scale())
	switch {
	case t.Precision() <= infer.SmallDecimalDigits:
		l.stated = schema.Column{Type: schema.Decimal, Precision: infer.SmallDecimalDigits, Scale: scale}
	case scale <= infer.DecimalDigits:
		l.stated = schema.Column{Type: schema.Decimal, Precision: infer.DecimalDigits, Scale: scale}
	default:
		l.stated = schema.Column{Type: schema.Text}
	}
	var digits []byte
	return func(out []byte, unscaled *big.Int) []byte {
		negative := unscaled.Sign() < 0
		if unscaled.Abs(unscaled).IsUint64() {
			digits = strconv.AppendUint(digits[:0], unscaled.Uint64(), 10)
		} else {
			digits = unscaled.Append(digits[:0], 10)
		}
		return infer.AppendDecimal(out, negative, digits, min(scale, tabular.MaxRowBytes))
	}
}
