package sftp

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/internal/connector"
)

const linksAtOnce = 16

// List implements connector.Source. Pipes, sockets and devices are left out.
func (s *Store) List(ctx context.Context, folder, prefix string, visit func(connector.Entry) error) error {
	var entries []connector.Entry
	err := s.do(ctx, "listing", folder, func(session *session) (err error) {
		entries, err = session.list(folder, prefix)
		return err
	})
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := visit(entry); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) list(folder, prefix string) ([]connector.Entry, error) {
	infos, err := s.client.ReadDir(remote(folder))
	if err != nil {
		return nil, err
	}
	infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool {
		return !strings.HasPrefix(info.Name(), prefix) || !connector.IsName(info.Name()) || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
	})
	entries := make([]connector.Entry, len(infos))
	var group errgroup.Group
	group.SetLimit(s.atOnce(linksAtOnce))
	for i, info := range infos {
		entries[i] = entryOf(path.Join(folder, info.Name()), info)
		if info.Mode()&fs.ModeSymlink != 0 {
			group.Go(func() error { return s.follow(&entries[i]) })
		}
	}
	return entries, group.Wait()
}

// follow resolves a link. If it cannot, it returns a file with no size or time, so that Download reports the error.
func (s *session) follow(entry *connector.Entry) error {
	target, err := s.client.Stat(entry.Path)
	switch {
	case err == nil:
		*entry = entryOf(entry.Path, target)
	case isRefusal(err):
		*entry = connector.Entry{Path: entry.Path}
	default:
		return err
	}
	entry.IsLink = true
	return nil
}

func entryOf(name string, info fs.FileInfo) connector.Entry {
	return connector.Entry{Path: name, IsDir: info.IsDir(), Size: info.Size(), ModTime: info.ModTime()}
}

// Stat implements connector.Source. If the server denies stat, it uses the listing of the parent folder.
func (s *Store) Stat(ctx context.Context, name string) (entry connector.Entry, err error) {
	err = s.do(ctx, "looking at", name, func(session *session) (err error) {
		entry, err = session.stat(name)
		return err
	})
	return entry, err
}

func (s *session) stat(name string) (connector.Entry, error) {
	info, err := s.client.Stat(remote(name))
	switch {
	case err == nil:
		return entryOf(name, info), nil
	case errors.Is(err, fs.ErrNotExist), !isRefusal(err):
		return connector.Entry{}, err
	case name == "", name == "/":
		return connector.Entry{Path: name, IsDir: true}, nil
	}
	return s.listAgain(name)
}

// listAgain returns a file as its folder's listing has it.
func (s *session) listAgain(name string) (connector.Entry, error) {
	siblings, err := s.list(path.Dir(name), path.Base(name))
	if err != nil {
		return connector.Entry{}, err
	}
	if i := slices.IndexFunc(siblings, func(entry connector.Entry) bool { return entry.Path == path.Clean(name) }); i >= 0 {
		return siblings[i], nil
	}
	return connector.Entry{}, fs.ErrNotExist
}
