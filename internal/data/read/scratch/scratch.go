// Package scratch keeps the temporary files of a refresh within spec.worker.scratchSize, and its readers within the worker's memory.
package scratch

import (
	"errors"
	"io"
	"os"
	"sync/atomic"

	"daybook.dev/daybook/internal/fault"
)

// Space is a folder, and a limit on the bytes that may be in it at once. It is safe for concurrent use.
type Space struct {
	Dir   string
	Limit int64
	used  atomic.Int64
}

// Take counts bytes that are about to be written, and reports whether they are within the limit.
func (s *Space) Take(bytes int64) bool { return s.used.Add(bytes) <= s.Limit }

// Free gives back the bytes of a file that was removed.
func (s *Space) Free(bytes int64) { s.used.Add(-bytes) }

// File is a temporary file, which counts against the limit until it is closed.
type File struct {
	file  *os.File
	space *Space
	size  int64
}

// Create returns an empty file.
func (s *Space) Create() (*File, error) {
	file, err := os.CreateTemp(s.Dir, "spill")
	if err != nil {
		return nil, err
	}
	return &File{file: file, space: s}, nil
}

// Spill copies all of content into a file, for a reader that needs random access.
func (s *Space) Spill(content io.Reader) (*File, error) {
	f, err := s.Create()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(f, content); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Size returns how many bytes have been written.
func (f *File) Size() int64 { return f.size }

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(data []byte, offset int64) (int, error) {
	return f.file.ReadAt(data, offset)
}

// Write appends to the file.
func (f *File) Write(data []byte) (int, error) {
	if f.size += int64(len(data)); !f.space.Take(int64(len(data))) {
		return 0, fault.Permanentf("the files, unpacked, take more than the %d bytes of scratch space: raise spec.worker.scratchSize", f.space.Limit)
	}
	return f.file.Write(data)
}

// Close removes the file and frees its bytes. It may be called again.
func (f *File) Close() error {
	file := f.file
	if f.file = nil; file == nil {
		return nil
	}
	f.space.Free(f.size)
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
