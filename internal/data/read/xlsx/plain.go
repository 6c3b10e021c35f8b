package xlsx

import "daybook.dev/daybook/internal/data/tabular"

// This file holds the fast paths for XML as the common writers spell it. Each takes whole elements from the scanner's
// data, and stops before the first that is spelled otherwise or is not all there, which the scanner then reads.

// isWithin reports whether the scanner stands between the children of the element that is open at depth.
func (s *scanner) isWithin(depth int) bool { return s.err == nil && s.depth == depth && !s.selfClosed }

// plainCells adds cells to the row, and returns the column of the last.
func (r *sheetRows) plainCells(previous int) int {
	for s := r.scanner; s.isWithin(3); {
		stored := storedCell{column: previous + 1, kind: numberType}
		rest, found := stored.cutPlain(s.data)
		if !found || !r.place(&stored, previous) {
			break
		}
		s.data, previous = rest, stored.column
		r.add(&stored)
	}
	return previous
}

// cutPlain takes a cell such as <c r="B7" t="s"><v>12</v></c>, one with its text inline, or an empty one.
func (c *storedCell) cutPlain(data []byte) (rest []byte, found bool) {
	if data, found = cut(data, "<c"); !found {
		return nil, false
	}
	for len(data) > 4 && data[0] == ' ' && data[1] >= 'a' && data[2] == '=' && data[3] == '"' {
		end := 4
		for end < len(data) && data[end] != '"' {
			end++
		}
		if end == len(data) {
			return nil, false
		}
		c.setAttribute(data[1], data[4:end])
		data = data[end+1:]
	}
	if rest, found = cut(data, "><v>"); found {
		c.value, rest = cutPlainText(rest)
		if c.hasValue = true; c.kind != stringType {
			c.value = tabular.Trim(c.value)
		}
		return cut(rest, "</v></c>")
	}
	if rest, found = cut(data, "><is><t"); found {
		c.value, rest = cutPlainString(rest)
		c.hasValue, c.kind = true, stringType
		return cut(rest, "</t></is></c>")
	}
	if rest, found = cut(data, "/>"); found {
		return rest, true
	}
	return cut(data, "></c>")
}

// addPlain adds strings such as <si><t>text</t></si>.
func (t *sharedStrings) addPlain(s *scanner) {
	for s.isWithin(1) {
		rest, found := cut(s.data, "<si><t")
		if !found {
			return
		}
		text, rest := cutPlainString(rest)
		if rest, found = cut(rest, "</t></si>"); !found {
			return
		}
		s.data = rest
		s.fail(t.add(text))
	}
}

// cutPlainString takes what follows <t, up to the next tag. If that is not plain, no tag follows in rest.
func cutPlainString(data []byte) (text, rest []byte) {
	data, _ = cut(data, ` xml:space="preserve"`)
	data, found := cut(data, ">")
	if !found {
		return nil, nil
	}
	return cutPlainText(data)
}

// endsPlain holds the bytes that start a tag, a reference, a line end that is rewritten, or an escape.
var endsPlain = [256]bool{'<': true, '&': true, '\r': true, '_': true}

// cutPlainText takes the text that needs no decoding.
func cutPlainText(data []byte) (text, rest []byte) {
	for i, b := range data {
		if endsPlain[b] && (b != '_' || i+1 == len(data) || data[i+1] == 'x') {
			return data[:i], data[i:]
		}
	}
	return data, nil
}

// cut is bytes.CutPrefix for a constant, which the compiler compares in place.
func cut(data []byte, prefix string) (rest []byte, found bool) {
	if len(data) < len(prefix) || string(data[:len(prefix)]) != prefix {
		return data, false
	}
	return data[len(prefix):], true
}
