package volume

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

const (
	namesAtOnce = 1024
	bytesAtOnce = 16 << 20
)

// List implements connector.Source. Pipes, sockets and devices are left out.
func (s *Store) List(ctx context.Context, folder, prefix string, visit func(connector.Entry) error) error {
	root, err := s.top()
	if err != nil {
		return describe("opening subPath", s.subPath, err)
	}
	dir, err := root.OpenFile(relative(folder), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, syscall.ENOTDIR) {
		return fault.Permanentf("listing %s: it is a file, and as a folder: %w", folder, fs.ErrNotExist)
	}
	if err != nil {
		return describe("listing", folder, err)
	}
	defer dir.Close()
	within, err := root.OpenRoot(relative(folder))
	if err != nil {
		return describe("listing", folder, err)
	}
	defer within.Close()
	for ctx.Err() == nil {
		names, err := dir.Readdirnames(namesAtOnce)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return describe("listing", folder, err)
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }) {
			info, err := within.Lstat(name)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return describe("listing", folder, err)
			}
			if entry, ok := listed(root, path.Join(folder, name), info); ok {
				if err := visit(entry); err != nil {
					return err
				}
			}
		}
	}
	return ctx.Err()
}

// listed returns a link that cannot be followed as a file, so that a pattern that matches it fails and says why.
func listed(root *os.Root, name string, info fs.FileInfo) (connector.Entry, bool) {
	isLink := info.Mode()&fs.ModeSymlink != 0
	if isLink {
		target, err := root.Stat(relative(name))
		if err != nil {
			return connector.Entry{Path: name, IsLink: true}, true
		}
		info = target
	}
	entry := entryOf(name, info)
	entry.IsLink = isLink
	return entry, info.IsDir() || info.Mode().IsRegular()
}

func entryOf(name string, info fs.FileInfo) connector.Entry {
	return connector.Entry{Path: name, IsDir: info.IsDir(), Size: info.Size(), ModTime: info.ModTime(), Version: versionOf(info)}
}

// Stat implements connector.Source.
func (s *Store) Stat(_ context.Context, name string) (connector.Entry, error) {
	root, err := s.top()
	if err != nil {
		return connector.Entry{}, describe("opening subPath", s.subPath, err)
	}
	info, err := root.Stat(relative(name))
	if err != nil {
		return connector.Entry{}, describe("looking at", name, err)
	}
	return entryOf(name, info), nil
}

// Download implements connector.Source.
func (s *Store) Download(ctx context.Context, file connector.Entry, w io.Writer) error {
	root, err := s.top()
	if err != nil {
		return describe("opening subPath", s.subPath, err)
	}
	// Without O_NONBLOCK, the open would block for ever if a pipe had replaced the file.
	f, err := root.OpenFile(relative(file.Path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist) && file.IsLink:
		return describe("following the link", file.Path, err)
	case errors.Is(err, fs.ErrNotExist):
		return connector.Vanished(file.Path)
	case err != nil:
		return describe("reading", file.Path, err)
	}
	defer f.Close()
	if err := unchanged(f, file); err != nil {
		return err
	}
	copied, err := copyAll(ctx, w, f)
	if err != nil {
		return describe("copying", file.Path, err)
	}
	if copied < file.Size {
		return connector.Changed(file.Path)
	}
	return unchanged(f, file)
}

func unchanged(f *os.File, file connector.Entry) error {
	info, err := f.Stat()
	if err != nil {
		return describe("reading", file.Path, err)
	}
	if info.Size() != file.Size || !info.ModTime().Equal(file.ModTime) || !sameChangeTime(file.Version, versionOf(info)) {
		return connector.Changed(file.Path)
	}
	return nil
}

type copyBuffer [256 << 10]byte

// copyBuffers avoids allocating a buffer for each of many small files.
var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// copyAll copies in chunks, so that it can be cancelled and the kernel can still copy between files.
func copyAll(ctx context.Context, w io.Writer, r io.Reader) (int64, error) {
	var copied int64
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	for ctx.Err() == nil {
		n, err := io.CopyBuffer(w, io.LimitReader(r, bytesAtOnce), buffer[:])
		if copied += n; err != nil || n < bytesAtOnce {
			return copied, err
		}
	}
	return copied, ctx.Err()
}

// versionOf returns a file's ctime and inode, which reveal a rewrite that kept the size and restored the mtime.
func versionOf(info fs.FileInfo) string {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || info.IsDir() {
		return ""
	}
	changed := time.Unix(changeTime(stat).Unix())
	// Some mounts only repeat the mtime here, in whole seconds, which is too coarse to tell two writes apart.
	if changed.Nanosecond() == 0 && changed.Equal(info.ModTime()) {
		return ""
	}
	return fmt.Sprintf("%d %d", changed.UnixNano(), stat.Ino)
}

// sameChangeTime compares two versions without their inodes, which some network mounts number anew on each node.
func sameChangeTime(a, b string) bool {
	a, _, _ = strings.Cut(a, " ")
	b, _, _ = strings.Cut(b, " ")
	return a == b
}
