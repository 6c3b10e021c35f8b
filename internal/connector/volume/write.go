package volume

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

// Deliver implements connector.Store.
func (s *Store) Deliver(ctx context.Context, d connector.Delivery) error {
	local, err := os.Open(d.LocalFile)
	if err != nil {
		return fmt.Errorf("writing %s: %w", d.Path, err)
	}
	defer local.Close()
	d.Path = relative(d.Path)
	return s.publish(ctx, d, local, (*os.Root).Rename)
}

// CreateIfAbsent implements connector.TableStore. A hard link, unlike a rename, fails when its name is taken.
// RENAME_NOREPLACE is no substitute: over SMB only the client checks it, so two nodes could both win.
func (s *Store) CreateIfAbsent(ctx context.Context, name string, content []byte) error {
	d := connector.Delivery{Path: relative(name), CreateFolder: true}
	if _, err := s.Stat(ctx, name); err == nil { // Spare the synced write.
		return describe("writing", d.Path, syscall.EEXIST)
	}
	return s.publish(ctx, d, bytes.NewReader(content), func(root *os.Root, hidden, final string) error {
		err := root.Link(hidden, final)
		_ = root.Remove(hidden)
		return describeLink(err)
	})
}

// describeLink names a file system without hard links. Some say so with EPERM, though the file is our own.
func describeLink(err error) error {
	errno, _ := errors.AsType[syscall.Errno](err)
	if errno != syscall.EPERM && !errors.Is(errno, errors.ErrUnsupported) {
		return err
	}
	return fault.Permanentf("the volume has no hard links (%s), which tables and their journals need: "+
		"create the Datasource anew, with a spec.table.connectionRef to S3, or to a disk or an NFS volume", errno.Error())
}

// publish writes and syncs content under a hidden name, and then calls reveal to give it its final name.
func (s *Store) publish(ctx context.Context, d connector.Delivery, content io.Reader, reveal func(root *os.Root, hidden, final string) error) error {
	if err := makeFolders(s.volume, s.subPath); err != nil {
		return describe("creating subPath", s.subPath, err)
	}
	root, err := s.top()
	if err != nil {
		return describe("creating subPath", s.subPath, err)
	}
	folder, hidden := path.Dir(d.Path), path.Base(d.HiddenPath())
	if d.CreateFolder {
		if err := makeFolders(root, folder); err != nil {
			return describe("creating the folder", folder, err)
		}
	}
	// A Root walks a path anew for each call, so go into the folder once.
	within, err := root.OpenRoot(folder + "/.")
	if errors.Is(err, fs.ErrNotExist) {
		return connector.NoFolder(folder)
	} else if err != nil {
		return describe("writing", d.Path, err)
	}
	defer within.Close()
	if err := writeDurably(ctx, within, hidden, content); err != nil {
		return describe("writing", d.Path, err)
	}
	if err = d.Gate.Pass(); err == nil {
		err = reveal(within, hidden, path.Base(d.Path))
	}
	if err != nil {
		if within.Remove(hidden) == nil {
			d.Gate.Refuse()
		}
		return describe("writing", d.Path, err)
	}
	return describe("syncing the folder", folder, syncFolder(within, "."))
}

// writeDurably replaces the file rather than truncating it, since an earlier attempt may still hold it open.
func writeDurably(ctx context.Context, root *os.Root, name string, content io.Reader) error {
	_ = root.Remove(name)
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o664)
	if err != nil {
		return err
	}
	_, err = copyAll(ctx, f, content)
	if err == nil {
		err = f.Sync()
	}
	if err == nil && !stillNamed(root, name, f) {
		_ = f.Close()
		return errors.New("another attempt of this Run has taken the file over")
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = root.Remove(name)
	}
	return err
}

func stillNamed(root *os.Root, name string, f *os.File) bool {
	mine, err := f.Stat()
	if err != nil {
		return false
	}
	named, err := root.Lstat(name)
	return err == nil && os.SameFile(mine, named)
}

// makeFolders is MkdirAll that also makes each new level durable.
func makeFolders(root *os.Root, folder string) error {
	if _, err := root.Stat(folder); folder == "." || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := path.Dir(folder)
	if err := makeFolders(root, parent); err != nil {
		return err
	}
	if err := root.Mkdir(folder, 0o775); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(root, parent)
}

func syncFolder(root *os.Root, folder string) error {
	dir, err := root.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	// Some network file systems cannot sync a folder, and say so with these.
	if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// Remove implements connector.Store.
func (s *Store) Remove(_ context.Context, name string) error {
	root, err := s.top()
	if err == nil {
		err = root.Remove(relative(name))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return describe("removing", name, err)
}
