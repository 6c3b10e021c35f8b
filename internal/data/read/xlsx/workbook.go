package xlsx

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/transform"

	"daybook.dev/daybook/internal/data/bom"
)

// maxEntries bounds the lists that are held in memory: sheets, relationships and styles. Excel's own is 65,490 styles.
const maxEntries = 1 << 20

// sheetTab is one tab of cells.
type sheetTab struct {
	Name   string
	Hidden bool
	part   string
}

type workbook struct {
	// Sheets are in the order of their tabs, without those that hold only a chart.
	Sheets []sheetTab
	// Stale says that the workbook asks for its formulas to be calculated when it is opened.
	Stale bool

	parts map[string]*zip.File
	// limit is how many bytes may be unpacked, and left how many of them still may.
	limit, left             uint64
	from1904, definesTitle  bool
	stylesPart, stringsPart string
	// styles and strings are read with the first sheet.
	styles  []style
	strings *sharedStrings
}

// openWorkbook reads a workbook's list of sheets. No more than limit bytes will be unpacked from it.
func openWorkbook(file io.ReaderAt, size, limit int64) (*workbook, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, notZip(file, size)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	w := &workbook{parts: map[string]*zip.File{}, limit: uint64(limit), left: uint64(limit)}
	for _, part := range archive.File {
		w.parts[partKey(part.Name)] = part
	}
	main, err := w.mainPart()
	if err != nil {
		return nil, err
	}
	links, err := w.links(main)
	if err != nil {
		return nil, err
	}
	w.stylesPart, w.stringsPart = target(links, "styles"), target(links, "sharedStrings")
	return w, w.readSheets(main, links)
}

// partKey folds a part's name, which writers spell in any letter case and with either slash.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

func (w *workbook) mainPart() (string, error) {
	if w.parts["/_rels/.rels"] == nil {
		return "", errors.New("it is a zip archive or an OpenDocument file, not an Excel workbook: have it saved as .xlsx")
	}
	links, err := w.links("/")
	main := target(links, "officeDocument")
	if path.Ext(main) == ".bin" {
		return "", errors.New("it is in the binary .xlsb format, which is not read: have it saved as .xlsx")
	}
	return main, err
}

// link is a relationship. Its kind is the end of its type, which Strict and Transitional workbooks share.
type link struct{ id, kind, part string }

func (w *workbook) links(from string) ([]link, error) {
	dir, name := path.Split(from)
	s := w.scan(dir + "_rels/" + name + ".rels")
	var links []link
	for s.child(1) && s.hasRoom(len(links)) {
		part := s.attribute("Target")
		if !path.IsAbs(part) {
			part = dir + part
		}
		links = append(links, link{s.attribute("Id"), path.Base(s.attribute("Type")), partKey(part)})
	}
	return links, s.finish()
}

func target(links []link, kind string) string {
	for _, l := range links {
		if l.kind == kind {
			return l.part
		}
	}
	return ""
}

func (w *workbook) readSheets(main string, links []link) error {
	byID := map[string]link{}
	for _, l := range links {
		byID[l.id] = l
	}
	s := w.scan(main)
	for s.child(1) {
		switch string(s.name) {
		case "workbookPr":
			w.from1904 = w.from1904 || isTrue(s.attribute("date1904"))
		case "definedNames":
			w.definesTitle = definesTitle(s)
		case "calcPr":
			w.Stale = isTrue(s.attribute("fullCalcOnLoad"))
		case "sheets":
			for s.child(2) && s.hasRoom(len(w.Sheets)) {
				if l := byID[s.attribute("id")]; l.kind == "worksheet" || l.kind == "" {
					state := s.attribute("state")
					name := string(unescape([]byte(s.attribute("name")), 0))
					w.Sheets = append(w.Sheets, sheetTab{Name: name, Hidden: state != "" && state != "visible", part: l.part})
				}
			}
		}
	}
	if s.finish() == nil && len(w.Sheets) == 0 {
		return errors.New("it has no sheet of cells: have it saved as an Excel workbook")
	}
	return s.err
}

func isTrue(text string) bool { return text == "1" || strings.EqualFold(text, "true") }

func (s *scanner) hasRoom(entries int) bool {
	if entries >= maxEntries {
		s.fail(fmt.Errorf("it has more sheets or styles than the limit of %d", maxEntries))
	}
	return s.err == nil
}

// scan opens a part and enters its root element. Package zip gives no more than a part's declared size, so one
// that is too large is refused unread.
func (w *workbook) scan(name string) *scanner {
	part := w.parts[name]
	if part == nil {
		return &scanner{err: damaged("it lacks the part %q", name)}
	}
	if part.UncompressedSize64 > w.left {
		return &scanner{err: fmt.Errorf("it unpacks to more than the limit of %d MiB: raise spec.worker.scratchSize", w.limit>>20)}
	}
	w.left -= part.UncompressedSize64
	content, err := part.Open()
	if err != nil {
		return &scanner{err: unreadable(err)}
	}
	text, _, err := bom.NewReader(content, transform.Nop)
	if err != nil {
		return &scanner{err: unreadable(err)}
	}
	s := &scanner{source: text}
	if !s.child(0) {
		s.fail(damaged("the part %q is no XML", name))
	}
	return s
}
