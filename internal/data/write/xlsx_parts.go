package write

import (
	"cmp"
	"fmt"
	"strings"
)

// The styles of cells, by their position in styles.xml.
const (
	generalStyle = iota
	headerStyle
	rightHeaderStyle
	titleStyle
	totalStyle
	textStyle
	booleanStyle
	dateStyle
	secondsStyle
	millisecondsStyle
	// placesStyle shows a whole number, and each later style one more place, up to mostPlaces.
	placesStyle
	mostPlaces = 30
)

const (
	xmlDeclaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	sheetEnd       = "</sheetData></worksheet>"

	schemas       = "http://schemas.openxmlformats.org/"
	mainNamespace = `xmlns="` + schemas + `spreadsheetml/2006/main"`
	relations     = schemas + "officeDocument/2006/relationships"
	relationsOpen = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	mediaType     = "application/vnd.openxmlformats-officedocument.spreadsheetml."
)

type part struct{ name, content string }

// workbookParts returns the files of a workbook. The last is the sheet, as far as its first row.
func workbookParts(l *sheetLayout) []part {
	return []part{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + mediaType + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + mediaType + `styles+xml"/>` +
			`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + mediaType + `worksheet+xml"/></Types>`},
		{"_rels/.rels", relationsOpen + `<Relationship Id="rId1" Type="` + relations + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook ` + mainNamespace + ` xmlns:r="` + relations + `"><bookViews><workbookView/></bookViews>` +
			`<sheets><sheet name="` + attribute(l.name) + `" sheetId="1" r:id="rId1"/></sheets>` + definedNames(l) + `</workbook>`},
		{"xl/_rels/workbook.xml.rels", relationsOpen +
			`<Relationship Id="rId1" Type="` + relations + `/worksheet" Target="worksheets/sheet1.xml"/>` +
			`<Relationship Id="rId2" Type="` + relations + `/styles" Target="styles.xml"/></Relationships>`},
		{"xl/styles.xml", styles(l)},
		{"xl/worksheets/sheet1.xml", sheetStart(l)},
	}
}

// attribute escapes a user's text, which has no control characters.
func attribute(text string) string {
	text = escapeLookalike().ReplaceAllString(text, "_x005F$0")
	return strings.ReplaceAll(string(appendXML(nil, []byte(text))), `"`, "&quot;")
}

// definedNames marks a title, so that Daybook's reader need not guess at it.
func definedNames(l *sheetLayout) string {
	if l.title == "" {
		return ""
	}
	return `<definedNames><definedName name="DaybookTitle" hidden="1">'` + attribute(strings.ReplaceAll(l.name, "'", "''")) + `'!$A$1</definedName></definedNames>`
}

// The fonts and borders of cells, by their positions in styles.xml.
const (
	plainFont, boldFont, titleFont = 0, 1, 2
	noLine, lineBelow, lineAbove   = 0, 1, 2
)

// styles returns styles.xml. It gives the layout's columns the positions of their own styles.
func styles(l *sheetLayout) string {
	const general, text, firstCustom = 0, 49, 164
	style := func(format, font, border int, alignment string) string {
		return fmt.Sprintf(`<xf numFmtId="%d" fontId="%d" fillId="0" borderId="%d" xfId="0" applyNumberFormat="1" applyFont="1" applyBorder="1"%s`,
			format, font, border, cmp.Or(alignment, "/>"))
	}
	cells := []string{
		generalStyle: style(general, plainFont, noLine, ""), booleanStyle: style(general, plainFont, noLine, ""),
		textStyle: style(text, plainFont, noLine, ""), titleStyle: style(general, titleFont, noLine, ""),
		headerStyle: style(text, boldFont, lineBelow, ""), totalStyle: style(general, boldFont, lineAbove, ""),
		rightHeaderStyle: style(text, boldFont, lineBelow, ` applyAlignment="1"><alignment horizontal="right"/></xf>`),
	}
	var formats []string
	ids := map[string]int{"General": general}
	add := func(code string, font, border int) int {
		if _, known := ids[code]; !known {
			ids[code] = firstCustom + len(formats)
			formats = append(formats, fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, ids[code], attribute(code)))
		}
		cells = append(cells, style(ids[code], font, border, ""))
		return len(cells) - 1
	}
	for _, code := range []string{`yyyy\-mm\-dd`, `yyyy\-mm\-dd\ hh:mm:ss`, `yyyy\-mm\-dd\ hh:mm:ss.000`, "0"} {
		add(code, plainFont, noLine)
	}
	for places := 1; places <= mostPlaces; places++ {
		add("0."+strings.Repeat("0", places), plainFont, noLine)
	}
	for i := range l.columns {
		c := &l.columns[i]
		if c.format.Code != "" {
			c.style = add(c.format.Code, plainFont, noLine)
		}
		if c.total != nil {
			c.totalStyle = add(cmp.Or(c.format.Code, c.defaultCode()), boldFont, lineAbove)
		}
	}
	const font, line = `<font>%s<sz val="%d"/><name val="Calibri"/></font>`, `<%[1]s style="thin"><color auto="1"/></%[1]s>`
	border := func(top, bottom string) string {
		return "<border><left/><right/>" + top + bottom + "<diagonal/></border>"
	}
	return `<styleSheet ` + mainNamespace + `>` + counted("numFmts", formats...) +
		counted("fonts", fmt.Sprintf(font, "", 11), fmt.Sprintf(font, "<b/>", 11), fmt.Sprintf(font, "<b/>", 14)) +
		counted("fills", `<fill><patternFill patternType="none"/></fill>`, `<fill><patternFill patternType="gray125"/></fill>`) +
		counted("borders", border("<top/>", "<bottom/>"), border("<top/>", fmt.Sprintf(line, "bottom")), border(fmt.Sprintf(line, "top"), "<bottom/>")) +
		counted("cellStyleXfs", `<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>`) + counted("cellXfs", cells...) +
		counted("cellStyles", `<cellStyle name="Normal" xfId="0" builtinId="0"/>`) + "</styleSheet>"
}

func counted(element string, children ...string) string {
	return fmt.Sprintf(`<%[1]s count="%d">%s</%[1]s>`, element, len(children), strings.Join(children, ""))
}

// sheetStart keeps the header in view.
func sheetStart(l *sheetLayout) string {
	var start strings.Builder
	fmt.Fprintf(&start, `<worksheet %s><sheetViews><sheetView workbookViewId="0">`+
		`<pane ySplit="%d" topLeftCell="A%d" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`, mainNamespace, l.headerRow(), l.headerRow()+1)
	for i, column := range l.columns {
		fmt.Fprintf(&start, `<col min="%[1]d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, column.width)
	}
	return start.String() + "</cols><sheetData>"
}
