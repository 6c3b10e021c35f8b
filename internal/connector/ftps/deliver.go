package ftps

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

const directWriteAdvice = "if this server does not allow hidden names or renaming, set directWrite"

// Deliver implements connector.Store.
func (s *Store) Deliver(ctx context.Context, d connector.Delivery) error {
	if !canSend(d.Path) {
		return describe("writing", d.Path, errLineBreak)
	}
	local, err := os.Open(d.LocalFile)
	if err != nil {
		return fmt.Errorf("writing %s: %w", d.Path, err)
	}
	defer local.Close()
	return describe("writing", d.Path, s.do(ctx, func(session *session) error {
		if s.config.DirectWrite {
			return session.deliverDirectly(d, local)
		}
		return session.deliver(d, local)
	}))
}

func (s *session) deliver(d connector.Delivery, content io.Reader) error {
	hidden := s.absolute(d.HiddenPath())
	// An earlier attempt may still be writing, and must not share a file with this one.
	_ = s.run("DELE", hidden)
	t, err := s.create(d, hidden)
	if isDenial(err) {
		return fmt.Errorf("%w; check that the login may write there, and %s", err, directWriteAdvice)
	} else if err != nil {
		return err
	}
	size, err := t.send(content)
	if err == nil {
		// The file stays, since another attempt of this Run may be the one that is writing it.
		if err := s.checkSize(hidden, size); err != nil {
			return err
		}
		if err = d.Gate.Pass(); err == nil {
			err = s.replace(hidden, s.absolute(d.Path), size)
		}
	}
	if err != nil && s.run("DELE", hidden) == nil {
		d.Gate.Refuse()
	}
	return err
}

func (s *session) deliverDirectly(d connector.Delivery, local *os.File) error {
	if err := s.run("TYPE I"); err != nil { // An empty file passes the gate at once, so the session must be known to work.
		return err
	}
	content, err := d.Gate.AtLastByte(local)
	if err != nil {
		return err
	}
	name := s.absolute(d.Path)
	t, err := s.create(d, name)
	if isRefusal(err) || errors.Is(err, fs.ErrNotExist) {
		d.Gate.Refuse()
	}
	if err != nil {
		return err
	}
	size, err := t.send(content)
	if err != nil {
		if s.run("DELE", name) == nil {
			d.Gate.Refuse()
		}
		return err
	}
	// The server has confirmed the file, so its owner may have a copy, and each retry would hand over another.
	if held, _ := s.heldSize(name); held != unknownSize && held < size {
		_ = s.run("DELE", name)
		return fault.Permanentf("the server took the file, but holds %d of its %d bytes: ask its owner what arrived before you repair the day", held, size)
	}
	return nil
}

// create looks at the folder only after a refusal, since a drop box lets no one look.
func (s *session) create(d connector.Delivery, name string) (*transfer, error) {
	t, err := s.begin("STOR", name)
	switch {
	case !isRefusal(err):
		return t, err
	case d.CreateFolder:
		s.makeFolders(path.Dir(name))
		return s.begin("STOR", name)
	case errors.Is(s.enter(path.Dir(name)), fs.ErrNotExist):
		return nil, connector.NoFolder(path.Dir(d.Path))
	default:
		return nil, err
	}
}

// makeFolders reports nothing, since a folder that exists is refused like a forbidden one. The upload will tell.
func (s *session) makeFolders(folder string) {
	if folder != "/" && folder != s.home && isRefusal(s.run("MKD", folder)) {
		s.makeFolders(path.Dir(folder))
		_ = s.run("MKD", folder)
	}
}

// checkSize is needed because a server may take a data connection that was cut for the end of the file.
func (s *session) checkSize(name string, sent int64) error {
	held, err := s.heldSize(name)
	if held != sent && held != unknownSize {
		return fmt.Errorf("the server holds %d of the %d bytes that were sent", held, sent)
	}
	return err
}

// heldSize returns unknownSize with each error, and with none for a drop box, which shows nothing.
func (s *session) heldSize(name string) (int64, error) {
	size, err := s.size(name)
	if isDenial(err) {
		var it item
		it, err = s.find(name)
		size = it.size
	}
	switch {
	case err == nil:
		return size, nil
	case isDenial(err), errors.Is(err, fs.ErrNotExist), fault.IsPermanent(err):
		err = nil
	}
	return unknownSize, err
}

func (s *session) rename(from, to string) error {
	if _, err := s.command(needMore, "RNFR", from); err != nil {
		return err
	}
	return s.run("RNTO", to)
}

func (s *session) replace(hidden, final string, size int64) error {
	old := hidden + ".old"
	err := s.rename(hidden, final)
	if isRefusal(err) {
		if _, errHidden := s.stat(hidden); errors.Is(errHidden, fs.ErrNotExist) {
			return s.describeGone(hidden, final, size)
		}
		err = s.swap(hidden, final, old, err)
	}
	if err == nil {
		_ = s.run("DELE", old)
	}
	return err
}

// describeGone is permanent for a file that was collected, since each retry would hand over another copy.
func (s *session) describeGone(hidden, final string, size int64) error {
	if there, err := s.size(final); err == nil && there == size && size > 0 {
		return fault.Transientf("the hidden file is gone, and another attempt of this Run may have renamed it")
	}
	return fault.Permanentf("the server collected the file before it could be renamed, so its owner may have it as %s: set directWrite",
		path.Base(hidden))
}

// swap is for a server whose rename does not overwrite. It moves the old file aside, and moves it back if the new one
// cannot be renamed.
func (s *session) swap(hidden, final, old string, refused error) error {
	switch entry, err := s.stat(final); {
	case err == nil && entry.IsDir:
		return fault.Permanentf("a folder has that name")
	case errors.Is(err, fs.ErrNotExist):
		return cannotRename(refused)
	case err != nil && !isDenial(err):
		return err
	}
	_ = s.run("DELE", old)
	if err := s.rename(final, old); err != nil {
		return cannotRename(err)
	}
	err := s.rename(hidden, final)
	if err != nil && s.rename(old, final) != nil {
		return fault.Transientf("renaming failed (%s), and the earlier file is now %s", err.Error(), old)
	}
	return cannotRename(err)
}

func cannotRename(err error) error {
	if isRefusal(err) {
		return fmt.Errorf("renaming it: %w; %s", err, directWriteAdvice)
	}
	return err
}

// Remove implements connector.Store.
func (s *Store) Remove(ctx context.Context, name string) error {
	err := s.do(ctx, func(session *session) error {
		name := session.absolute(name)
		return session.whyRefused(name, session.run("DELE", name))
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return describe("removing", name, err)
}
