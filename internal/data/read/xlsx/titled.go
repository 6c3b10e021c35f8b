package xlsx

// titleName is a name that Daybook defines in a workbook that it writes with a title. Above a single column, or names
// that are numbers, a title could not be told from a header by its shape.
const titleName = "DaybookTitle"

// definesTitle reads a workbook's defined names.
func definesTitle(s *scanner) (found bool) {
	for s.child(2) {
		found = found || s.attribute("name") == titleName
	}
	return found
}

// hasOwnTitle reports whether a sheet still starts as Daybook wrote it: with one cell, an empty row and the header.
func (w *workbook) hasOwnTitle(top []*sheetRow) bool {
	return w.definesTitle && len(w.Sheets) == 1 && len(top) > 1 && top[0].Number == 1 && len(top[0].Cells) == 1 && top[1].Number == 3
}
