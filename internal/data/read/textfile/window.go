// Package textfile reads a text in any encoding as UTF-8, a window at a time, and holds back its footer.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"daybook.dev/daybook/internal/data/bom"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

const (
	windowBytes = 256 << 10
	// endOfFileMark is the Ctrl-Z with which old Windows programs end a text.
	endOfFileMark = "\x1a"
)

var windows = sync.Pool{New: func() any { return new([windowBytes]byte) }}

// Window is the part of a file's text that is in memory. It holds back the footer.
type Window struct {
	text io.Reader
	// Transcoded says that the text was not UTF-8, so that U+FFFD in it stands for invalid bytes.
	Transcoded bool
	pooled     *[windowBytes]byte
	buffer     []byte
	// Data is the unread text that is certainly not the footer, and Held is what has been read after it.
	Data, Held  []byte
	footerLines int
	AtEOF       bool
	// IsUnended says that the text's last line has no line break.
	IsUnended bool
	// IsValid says that all whole lines of Data are UTF-8, which is faster to check at once than row by row. It is
	// computed only if the user has set ChecksLines.
	IsValid, ChecksLines bool
}

// Open returns an empty Window. encodingName applies to content with no byte order mark, and is by default UTF-8.
func Open(content io.Reader, encodingName string, footerLines int) (*Window, error) {
	var decoder transform.Transformer = transform.Nop
	if encodingName != "" {
		declared, err := htmlindex.Get(encodingName)
		if err != nil {
			return nil, fault.Permanentf("csv.encoding: %q is no known encoding", encodingName)
		}
		if declared != unicode.UTF8 {
			decoder = declared.NewDecoder()
		}
	}
	text, transcoded, err := bom.NewReader(content, decoder)
	if err != nil {
		return nil, err
	}
	w := &Window{text: text, Transcoded: transcoded, footerLines: footerLines, pooled: windows.Get().(*[windowBytes]byte)}
	w.buffer = w.pooled[:]
	return w, nil
}

// Release gives the Window's buffer back. Its text must not be used afterwards.
func (w *Window) Release() { windows.Put(w.pooled) }

// ErrFull says that a Window has reached its greatest size, so that a row is too long.
var ErrFull = errors.New("the window is full")

// Fill reads more text. It moves the data, so cells that point into it become invalid.
func (w *Window) Fill() error {
	kept := len(w.Data) + len(w.Held)
	if kept >= tabular.MaxRowBytes {
		return ErrFull
	}
	if kept > len(w.buffer)/2 && len(w.buffer) < tabular.MaxRowBytes {
		w.buffer = make([]byte, 2*len(w.buffer))
	}
	copy(w.buffer[copy(w.buffer, w.Data):], w.Held)
	for kept < len(w.buffer) && !w.AtEOF {
		n, err := w.text.Read(w.buffer[kept:])
		kept += n
		if w.AtEOF = errors.Is(err, io.EOF); err != nil && !w.AtEOF {
			return err
		}
	}
	text := w.buffer[:kept]
	if w.AtEOF {
		text = withoutEndMark(text)
		if end := bytes.TrimRight(text, " \t"); len(end) > 0 {
			w.IsUnended = end[len(end)-1] != '\n' && end[len(end)-1] != '\r'
		}
	}
	end := footerStart(text, w.footerLines)
	w.Data, w.Held = text[:end], text[end:]
	if !w.AtEOF {
		end = bytes.LastIndexAny(w.Data, "\r\n") + 1
	}
	w.IsValid = w.ChecksLines && utf8.Valid(text[:end])
	return nil
}

func withoutEndMark(text []byte) []byte {
	before, found := bytes.CutSuffix(text, []byte(endOfFileMark))
	if found && (bytes.HasSuffix(before, []byte("\n")) || bytes.HasSuffix(before, []byte("\r"))) {
		return before
	}
	return text
}

// footerStart returns where the last lines begin. Empty rows at the very end do not count as lines.
func footerStart(text []byte, lines int) int {
	if lines == 0 {
		return len(text)
	}
	end := len(bytes.TrimRight(text, "\r\n \t,;|"))
	for {
		lineEnd := bytes.LastIndexAny(text[:end], "\r\n")
		if lines--; lines == 0 || lineEnd < 0 {
			return lineEnd + 1
		}
		if end = lineEnd; end > 0 && text[end] == '\n' && text[end-1] == '\r' {
			end--
		}
	}
}

// PeekLine returns the next line, whatever quotes it holds, and its length with its line end.
func (w *Window) PeekLine() (line []byte, length int, err error) {
	for {
		// A CR that ends the data may be half of a line end.
		if line, length = NextLine(w.Data); len(line)+1 < len(w.Data) || w.AtEOF {
			return line, length, nil
		}
		if err := w.Fill(); err != nil {
			return nil, 0, err
		}
	}
}

// LineEndLength returns the length of the line end at the start of data: 2 for CR LF, and otherwise 1.
func LineEndLength(data []byte) int {
	if len(data) > 1 && data[0] == '\r' && data[1] == '\n' {
		return 2
	}
	return 1
}
