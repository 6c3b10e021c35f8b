package write

import (
	"bytes"
	"math/big"
	"strconv"

	"daybook.dev/daybook/internal/data/schema"
)

// floatSumBits holds any sum of 64-bit floats exactly.
const floatSumBits = 2200

// total is the exact sum of a column's cells.
type total struct {
	column schema.Column
	// units counts in the column's last place.
	units, term big.Int
	floats      *big.Float
}

func newTotal(c schema.Column) *total {
	return &total{column: c, floats: new(big.Float).SetPrec(floatSumBits)}
}

// add takes a number as it is spelled in a cell, where a decimal has all of its column's places.
func (t *total) add(number []byte) {
	if t.column.Type == schema.Float {
		value, _ := strconv.ParseFloat(string(number), 64) // cellOf has parsed it.
		t.floats.Add(t.floats, big.NewFloat(value))
		return
	}
	whole, places, _ := bytes.Cut(number, []byte("."))
	t.term.SetString(string(whole)+string(places), 10)
	t.units.Add(&t.units, &t.term)
}

func (t *total) String() string {
	if t.column.Type == schema.Float {
		return new(big.Float).SetPrec(53).Set(t.floats).Text('g', 17)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.column.Scale)), nil)
	return new(big.Rat).SetFrac(&t.units, unit).FloatString(t.column.Scale)
}
