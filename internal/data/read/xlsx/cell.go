package xlsx

import (
	"bytes"
	"unicode/utf8"
)

// cellKind says what a cell holds, and how its value is spelled.
type cellKind uint8

// The kinds of cell. Those from kindError on hold no value.
const (
	kindText         cellKind = iota
	kindNumber                // -1234.5, with an exponent only past 38 digits
	kindBoolean               // true or false
	kindDate                  // 2026-10-17
	kindDateTime              // 2026-10-17 14:30:05.25
	kindTime                  // 14:30:05.25, or a duration such as 36:00:00
	kindError                 // #N/A
	kindBadDate               // 1900-02-29, or what stands in place of a date
	kindUncalculated          // =, a formula that was saved without its result
)

// sheetCell is a cell that holds something.
type sheetCell struct {
	// Column counts from 0.
	Column int
	// Value is valid UTF-8, and not empty.
	Value []byte
	Kind  cellKind
	// Digits is how many a number's format fills it up to with leading zeros, or 0.
	Digits  uint8
	Formula bool
}

// cellError is a fault in one cell.
type cellError struct {
	Column, Row int
	Err         error
}

func (e *cellError) Error() string { return e.Err.Error() }
func (e *cellError) Unwrap() error { return e.Err }

// cellType is a cell's t attribute.
type cellType uint8

const (
	unknownType cellType = iota
	numberType
	sharedType
	stringType
	booleanType
	errorType
	isoType
)

func typeOf(name []byte) cellType {
	switch string(name) {
	case "n", "":
		return numberType
	case "s":
		return sharedType
	case "str", "inlineStr":
		return stringType
	case "b":
		return booleanType
	case "e":
		return errorType
	case "d":
		return isoType
	default:
		return unknownType
	}
}

// storedCell is a cell as the file has it.
type storedCell struct {
	// row is that of its name, or else below 1.
	column, row, format int
	kind                cellType
	value               []byte
	hasValue, isFormula bool
}

// readCell adds the cell that has just started to the row, unless it is empty, and returns its column.
func (r *sheetRows) readCell(previous int) int {
	stored := storedCell{column: previous + 1, kind: numberType}
	for name, value := r.scanner.nextAttribute(); name != nil; name, value = r.scanner.nextAttribute() {
		if len(name) == 1 {
			stored.setAttribute(name[0], value)
		}
	}
	if !r.place(&stored, previous) {
		return previous
	}
	r.readContent(&stored)
	r.add(&stored)
	return stored.column
}

func (c *storedCell) setAttribute(name byte, value []byte) {
	switch name {
	case 'r':
		c.column, c.row = parseCellName(value)
	case 's':
		c.format = parseIndex(value)
	case 't':
		c.kind = typeOf(value)
	}
}

// place reports whether a cell stands to the right of the previous one. The name of a row's first cell numbers the row.
func (r *sheetRows) place(stored *storedCell, previous int) bool {
	if stored.row > 0 && len(r.row.Cells) == 0 {
		r.row.Number = stored.row
	}
	if stored.column <= previous || stored.column >= maxColumns {
		r.scanner.fail(damaged("the cells of row %d are out of order", r.row.Number))
		return false
	}
	return true
}

// add spells a cell and adds it to the row, unless it is empty.
func (r *sheetRows) add(stored *storedCell) {
	s, start := r.scanner, len(r.values)
	cell := sheetCell{Column: stored.column, Formula: stored.isFormula}
	switch {
	case s.err != nil:
	case len(stored.value) > 0:
		s.fail(r.spell(&cell, stored))
	case cell.Formula && (!stored.hasValue || stored.kind != stringType):
		r.values, cell.Kind = append(r.values, '='), kindUncalculated
	}
	if cell.Value = r.values[start:len(r.values):len(r.values)]; len(r.values) > maxBytes {
		s.fail(errTooLong)
	} else if !utf8.Valid(cell.Value) {
		s.fail(damaged("the text is not UTF-8"))
	}
	if s.err != nil {
		s.err = &cellError{Column: cell.Column, Row: r.row.Number, Err: s.err}
	} else if len(cell.Value) > 0 {
		r.row.Cells = append(r.row.Cells, cell)
	}
}

// readContent reads what stands inside a cell's tags.
func (r *sheetRows) readContent(c *storedCell) {
	s, inline := r.scanner, false
	for r.stored = r.stored[:0]; s.child(4); {
		switch {
		case s.is("f"):
			c.isFormula = true
		case s.is("is"):
			r.stored, c.kind, c.hasValue, inline = s.appendString(r.stored[:0]), stringType, true, true
		case !s.is("v"), inline:
		case c.kind == stringType:
			r.stored, c.hasValue = unescape(s.appendText(r.stored[:0]), 0), true
		default:
			r.stored, c.hasValue = s.appendText(r.stored[:0]), true
			r.stored = r.stored[:copy(r.stored, bytes.TrimSpace(r.stored))]
		}
	}
	c.value = r.stored
}

// spell adds the value of a cell that is not empty to values.
func (r *sheetRows) spell(cell *sheetCell, c *storedCell) error {
	var s style
	stored, format := c.value, c.format
	if format >= 0 && format < len(r.styles) {
		s = r.styles[format]
	} else if format != 0 && c.kind == numberType {
		return damaged("the cell's style is missing, so a number cannot be told from a date")
	}
	switch c.kind {
	case numberType:
		return r.spellNumber(cell, stored, s)
	case sharedType:
		index := parseIndex(stored)
		if index < 0 || index >= r.strings.count {
			return damaged("the cell's text is missing")
		}
		text, err := r.strings.get(index)
		r.values = append(r.values, text...)
		return err
	case stringType:
		r.values = append(r.values, stored...)
	case errorType:
		r.values, cell.Kind = append(r.values, stored...), kindError
	case isoType:
		r.values, cell.Kind = appendISO(r.values, stored, s, r.from1904)
	case booleanType:
		return r.spellBoolean(cell, stored)
	default:
		return damaged("the cell's type is unknown")
	}
	return nil
}

func (r *sheetRows) spellBoolean(cell *sheetCell, stored []byte) error {
	switch cell.Kind = kindBoolean; string(stored) {
	case "1", "true", "TRUE", "True":
		r.values = append(r.values, "true"...)
	case "0", "false", "FALSE", "False":
		r.values = append(r.values, "false"...)
	default:
		return damaged("%.40q is stored as a boolean", stored)
	}
	return nil
}

func (r *sheetRows) spellNumber(cell *sheetCell, stored []byte, s style) error {
	var ok bool
	if s.date || s.clock || s.elapsed {
		var serial float64
		if serial, ok = parseNumber(stored); ok {
			r.values, cell.Kind = appendSerial(r.values, serial, s, r.from1904)
		}
	} else {
		r.values, ok = appendNumber(r.values, stored)
		cell.Kind, cell.Digits = kindNumber, s.digits
	}
	if !ok {
		return damaged("%.40q is stored as a number", stored)
	}
	return nil
}
