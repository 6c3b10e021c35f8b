package scratch

import "io"

// A text that takes longRowBytes for one row may have rows of any allowed length. Its reader, the search for rows that are no
// data and the spool each hold such a row once or twice, in longRowsMemory together.
const longRowBytes, longRowsMemory = 1 << 20, 80 << 20

// Text is the content of a file that is parsed as it arrives. Once it proves to have long rows, it takes a share of the memory.
type Text struct {
	content io.Reader
	space   *Space
	memory  *Memory
	// sinceRow counts the bytes that were read since the last row.
	sinceRow int
	release  func()
	rest     *File
	// err is kept, since some of the content is lost with it.
	err error
}

// NewText returns a Text, which the caller closes.
func NewText(content io.Reader, space *Space, memory *Memory) *Text {
	return &Text{content: content, space: space, memory: memory}
}

// EndRow says that a row has been read.
func (t *Text) EndRow() { t.sinceRow = 0 }

func (t *Text) Read(data []byte) (int, error) {
	if t.sinceRow > longRowBytes && t.release == nil && t.err == nil {
		t.err = t.reserve()
	}
	if t.err != nil {
		return 0, t.err
	}
	n, err := t.content.Read(data)
	t.sinceRow += n
	return n, err
}

// reserve takes the rest of the content to the disk before it waits, since a server would not keep a download open for long.
func (t *Text) reserve() (err error) {
	if t.release = t.memory.tryReserve(longRowsMemory); t.release != nil {
		return nil
	}
	if t.rest, err = t.space.Spill(t.content); err != nil {
		return err
	}
	t.content, t.release = io.NewSectionReader(t.rest, 0, t.rest.Size()), t.memory.Reserve(longRowsMemory)
	return nil
}

// Close gives back the memory and the scratch space.
func (t *Text) Close() {
	if t.rest != nil {
		_ = t.rest.Close() // A file that cannot be removed now is removed with the scratch folder.
	}
	if t.release != nil {
		t.release()
	}
}
