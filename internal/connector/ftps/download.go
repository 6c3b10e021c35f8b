package ftps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"daybook.dev/daybook/internal/connector"
)

// Download implements connector.Source. A file is whole only if the server says so, and as many bytes came as were listed.
func (s *Store) Download(ctx context.Context, file connector.Entry, w io.Writer) error {
	err := s.do(ctx, func(session *session) error { return session.download(file, w) })
	if errors.Is(err, connector.ErrChanged) {
		return err
	}
	return describe("reading", file.Path, err)
}

func (s *session) download(file connector.Entry, w io.Writer) error {
	name := s.absolute(file.Path)
	t, err := s.begin("RETR", name)
	switch err = s.whyRefused(name, err); {
	case errors.Is(err, fs.ErrNotExist):
		return connector.Vanished(file.Path)
	case isDenial(err) && file.IsLink:
		return fmt.Errorf("following the link %s: %w", file.Path, err)
	case err != nil:
		return err
	}
	size, _, err := t.receive(w)
	if err != nil {
		return err
	}
	// A mailbox may take a file away once it is read, and then only the size is left to go by.
	switch changed, err := s.hasChanged(file); {
	case errors.Is(err, fs.ErrNotExist) && size != file.Size:
		return connector.Vanished(file.Path)
	case err != nil && !errors.Is(err, fs.ErrNotExist) && !isDenial(err):
		return err
	case changed:
		return connector.Changed(file.Path)
	case size != file.Size:
		return fmt.Errorf("the server sent %d of its %d bytes: have the file checked", size, file.Size)
	}
	return nil
}

// hasChanged lets the listing decide a difference, since a server may give MDTM in another zone than MLSD.
func (s *session) hasChanged(listed connector.Entry) (bool, error) {
	measured, err := s.measure(s.absolute(listed.Path))
	if err != nil && !isDenial(err) || err == nil && isSame(listed, measured.entry(listed.Path)) {
		return false, err
	}
	now, errListing := s.listAgain(listed.Path)
	if errListing != nil {
		return err == nil, errListing
	}
	return !isSame(listed, now), nil
}

func isSame(listed, now connector.Entry) bool {
	return listed.Size == now.Size && listed.ModTime.Equal(now.ModTime)
}
