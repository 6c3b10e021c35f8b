// Package connector defines the interfaces that a store of files implements. Each package below it speaks to one
// outside service, and has a file connect.go that opens it from a Connection.
//
// Paths use "/" and start from the Connection's top, which is "". Errors name the path, never hold a
// credential, and are marked by package fault. An error about a missing path wraps fs.ErrNotExist.
package connector

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"daybook.dev/daybook/internal/fault"
)

const hiddenPrefix, hiddenSuffix = ".daybook-", ".part"

// ErrChanged says that a file is no longer the one that was listed.
var ErrChanged = errors.New("it changed while it was being read")

// Access is what a Run gives a connector, beside the Connection's spec.
type Access struct {
	// Secret is the Connection's Secret. It has the keys that the table of kinds requires.
	Secret map[string]string
	// ClaimDir returns the folder at which a claim is mounted.
	ClaimDir func(claim string) string
	// Scratch is a folder for small temporary files.
	Scratch string
	// Deadline, if set, is when the Run times out at the latest.
	Deadline time.Time
}

// Entry is a file or a folder.
type Entry struct {
	// Path is the whole path, from the Connection's top.
	Path  string
	IsDir bool
	// IsLink marks a symbolic link. The other fields describe its target, where that can be reached.
	IsLink bool
	// Size is as the store lists it. A download may return more bytes.
	Size    int64
	ModTime time.Time
	// Version changes with the content where the store keeps such a mark (an ETag, a ctime), and is otherwise empty.
	Version string
}

// Source is a store that files are read from. It is safe for concurrent use.
type Source interface {
	// List calls visit for each entry directly in folder whose name starts with prefix, in any order.
	// An incomplete listing is an error.
	List(ctx context.Context, folder, prefix string, visit func(Entry) error) error
	// Download writes a listed file to w, up to its real end, or fails with ErrChanged.
	Download(ctx context.Context, file Entry, w io.Writer) error
	Stat(ctx context.Context, path string) (Entry, error)
	Close() error
}

// Delivery is a file to put on a store.
type Delivery struct {
	Path string
	// LocalFile holds the bytes.
	LocalFile string
	// CreateFolder makes the path's missing levels. Without it a missing folder is a permanent error.
	CreateFolder bool
	// Token is the same for each attempt of one Run, so that a retry reuses the last attempt's hidden file.
	Token string
	// Mark, if set, shows in the hidden file's name, so that its owner can find it. It holds only letters and digits.
	Mark string
	// Gate is passed just before the file gets its name, or else before its last byte.
	Gate *Gate
}

// Store is a Source that files are also delivered to.
type Store interface {
	Source
	// Deliver makes the whole file appear under its name at once, in place of any that is there.
	Deliver(ctx context.Context, d Delivery) error
	// Remove deletes a file. A missing file is not an error.
	Remove(ctx context.Context, path string) error
}

// TableStore is a Store that can hold tables.
type TableStore interface {
	Store
	// CreateIfAbsent writes a whole, durable file and its folders in one step. When the name is taken it
	// changes nothing and returns an error that wraps fs.ErrExist.
	CreateIfAbsent(ctx context.Context, path string, content []byte) error
	// URI returns the path as other readers name it: s3://bucket/key or file:///folder/name.
	URI(path string) string
	// LocalPath returns where this process can open the file without downloading it, if anywhere.
	LocalPath(path string) (string, bool)
}

// HiddenPath returns where a file is kept during its upload. The name has no part of the final one, so no
// pattern that waits for that file matches it. A Delivery with no Token gets a new name each time.
func (d Delivery) HiddenPath() string {
	sum := sha256.Sum256([]byte(cmp.Or(d.Token, rand.Text()) + "/" + path.Base(d.Path)))
	return path.Join(path.Dir(d.Path), fmt.Sprintf("%s%s%x%s", hiddenPrefix, d.Mark, sum[:10], hiddenSuffix))
}

// HasMark reports whether a path is that of a hidden file whose Mark begins with mark.
func HasMark(file, mark string) bool {
	return strings.HasPrefix(path.Base(file), hiddenPrefix+mark) && strings.HasSuffix(file, hiddenSuffix)
}

// ListHidden returns the hidden files in a folder whose Mark begins with mark.
func ListHidden(ctx context.Context, s Source, folder, mark string) (files []Entry, _ error) {
	if folder == "." {
		folder = ""
	}
	err := s.List(ctx, folder, hiddenPrefix+mark, func(e Entry) error {
		if !e.IsDir && HasMark(e.Path, mark) {
			files = append(files, e)
		}
		return nil
	})
	return files, err
}

// Changed returns the error for a file that is no longer the one that was listed.
func Changed(path string) error { return fault.Transientf("%s: %w", path, ErrChanged) }

// Vanished returns the error for a listed file that is gone.
func Vanished(path string) error {
	return fault.Transientf("%s: %w: %w", path, ErrChanged, fs.ErrNotExist)
}

// NoFolder returns the error for a Delivery into a folder that is missing and may not be made.
func NoFolder(folder string) error {
	return fault.Permanentf("folder %s: %w: create it or fix its name, since only a folder with a placeholder is made for you",
		folder, fs.ErrNotExist)
}

// IsName reports whether a listed name is a single path element, which cannot lead out of the listed folder.
func IsName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}

// Stray returns the error for a listing that holds something from another folder.
func Stray(name string) error {
	return fault.Permanentf("the server listed %q, which is no name in that folder: have the server, or any proxy on the way, checked", name)
}

// Sleep waits for d, and returns ctx's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
