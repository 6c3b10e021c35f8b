package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"daybook.dev/daybook/internal/data/bom"
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("the workbook is damaged (%s): have it saved and sent again", fmt.Sprintf(format, args...))
}

// unreadable reports a read error as damage to the workbook, unless it came from the scratch disk.
func unreadable(err error) error {
	switch {
	case errors.As(err, new(*fs.PathError)):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return damaged("a part of it ends too soon")
	default:
		return damaged("%v", err)
	}
}

// notZip returns the error for a file that is not a zip, and names what it is instead.
func notZip(file io.ReaderAt, size int64) error {
	head := make([]byte, min(size, 4096))
	if _, err := file.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	// U+FFFD matches any byte that is not UTF-8, such as those of a UTF-16 mark.
	switch text := bytes.TrimLeft(head, bom.Mark+"\uFFFD\x00 \t\r\n"); {
	case size == 0:
		return errors.New("it has no bytes, so it is no workbook: have it sent again")
	case bytes.HasPrefix(head, []byte("PK")):
		return damaged("it is cut short, or its index is broken")
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")):
		if isEncrypted(file, size) {
			return errors.New("the workbook is encrypted: have it saved without a password or a sensitivity label")
		}
		return errors.New("it is in the old .xls format, which is not read: have it saved as .xlsx")
	case bytes.HasPrefix(text, []byte("<")):
		return errors.New("it is an HTML or XML page, not a workbook: have it saved as .xlsx or CSV")
	case bytes.IndexByte(head, 0) < 0, bom.IsUTF16(head):
		return errors.New("it is plain text, not a workbook: if it is CSV, set spec.files.format to CSV")
	default:
		return errors.New("it is no workbook: have it saved as .xlsx, or set spec.files.format")
	}
}

// isEncrypted looks in a compound file for the stream that holds an encrypted workbook. The entries of such a
// file's directory have one size, and begin with their name in UTF-16.
func isEncrypted(file io.ReaderAt, size int64) bool {
	const entrySize, stream = 128, "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00"
	block := make([]byte, 512*entrySize)
	for at := int64(0); at < size; at += int64(len(block)) {
		if n, _ := file.ReadAt(block, at); bytes.Contains(block[:n], []byte(stream)) {
			return true
		}
	}
	return false
}
