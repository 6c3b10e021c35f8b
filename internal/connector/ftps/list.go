package ftps

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

// maxListing has room for a million names.
const maxListing = 128 << 20

// List implements connector.Source. Pipes, sockets and devices are left out.
func (s *Store) List(ctx context.Context, folder, prefix string, visit func(connector.Entry) error) error {
	var items []item
	if err := s.do(ctx, func(session *session) (err error) {
		items, err = session.list(session.absolute(folder))
		return err
	}); err != nil {
		return describe("listing", folder, err)
	}
	items = slices.DeleteFunc(items, func(it item) bool { return !strings.HasPrefix(it.name, prefix) })
	entries := make([]connector.Entry, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.config.connections())
	for i, it := range items {
		name := path.Join(folder, it.name)
		if entries[i] = it.entry(name); it.isComplete() || !canSend(name) {
			continue
		}
		group.Go(func() error {
			return s.do(ctx, func(session *session) (err error) {
				entries[i], err = session.complete(name, it)
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return describe("listing", folder, err)
	}
	for _, entry := range entries {
		if err := visit(entry); err != nil {
			return err
		}
	}
	return nil
}

// list enters the folder first. With its name, LIST would expand wildcards, and show a missing folder as empty.
func (s *session) list(folder string) ([]item, error) {
	if err := s.enter(folder); err != nil {
		return nil, err
	}
	text, err := s.listing()
	if err != nil {
		return nil, err
	}
	parse := parseListLine
	if s.hasMLSD {
		parse = parseFacts
	}
	var items []item
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); line == "" {
			continue
		}
		it, ok := parse(line)
		if !ok {
			return nil, fault.Permanentf("the listing has a line that cannot be read, %q: if a name there holds a line break, rename it; "+
				"otherwise have the server set to MLSD or Unix listings", s.secrets.Excerpt(line))
		}
		if it.name, err = s.unpadded(folder, it.name); err != nil {
			return nil, err
		}
		switch {
		case it.kind == isNothing, it.name == ".", it.name == "..":
		case !connector.IsName(it.name):
			return nil, s.secrets.ScrubError(connector.Stray(it.name))
		default:
			items = append(items, it)
		}
	}
	return items, nil
}

// unpadded asks whether spaces at the start are part of the name, or fill a column of LIST.
func (s *session) unpadded(folder, name string) (string, error) {
	if s.hasMLSD || !strings.HasPrefix(name, " ") || !canSend(name) {
		return name, nil
	}
	_, err := s.probe(path.Join(folder, name))
	if isDenial(err) {
		return strings.TrimLeft(name, " "), nil
	}
	return name, err
}

// enter fails with fs.ErrNotExist only if a listing shows that there is no such folder.
func (s *session) enter(folder string) error {
	refused := s.run("CWD", folder)
	if !isDenial(refused) || folder == "/" {
		return refused
	}
	switch it, err := s.find(folder); {
	case err == nil && it.kind == isFile:
		return fs.ErrNotExist
	case err == nil, isDenial(err):
		return refused
	default:
		return err
	}
}

// find returns what an absolute path's folder lists under its name.
func (s *session) find(name string) (item, error) {
	siblings, err := s.list(path.Dir(name))
	if err != nil {
		return item{}, err
	}
	if i := slices.IndexFunc(siblings, func(it item) bool { return it.name == path.Base(name) }); i >= 0 {
		return siblings[i], nil
	}
	return item{}, fs.ErrNotExist
}

// whyRefused turns the refusal of a command into fs.ErrNotExist, if a listing shows that its file is missing.
func (s *session) whyRefused(name string, refused error) error {
	if !isRefusal(refused) {
		return refused
	}
	if _, err := s.find(name); err != nil && !isDenial(err) {
		return err
	}
	return refused
}

func (s *session) listing() (string, error) {
	if s.hasMLSD {
		return s.wholeListing("MLSD")
	}
	// Most servers need the option to show hidden names. Others take it for a name, and find nothing.
	if text, err := s.wholeListing("LIST -a"); !isRefusal(err) && (err != nil || strings.TrimSpace(text) != "") {
		return text, err
	}
	return s.wholeListing("LIST")
}

// wholeListing asks twice if the server has not ended TLS, since a listing has no size by which to see a cut.
func (s *session) wholeListing(command string) (string, error) {
	text, isSealed, err := s.readListing(command)
	if err != nil || isSealed {
		return text, err
	}
	again, isSealed, err := s.readListing(command)
	if err == nil && !isSealed && strings.Count(again, "\n") != strings.Count(text, "\n") {
		return "", errors.New("the listing was cut short, or the folder is changing")
	}
	return again, err
}

func (s *session) readListing(command string) (_ string, isSealed bool, _ error) {
	t, err := s.begin(command)
	if err != nil {
		return "", false, err
	}
	var text listingText
	_, words, err := t.receive(&text)
	if err == nil && strings.Contains(words, "failed to open directory") { // vsftpd says so with the code of success.
		err = refusal{550, s.secrets.Excerpt(words)}
	}
	return text.all.String(), !t.socket.ended, err
}

type listingText struct{ all strings.Builder }

func (l *listingText) Write(p []byte) (int, error) {
	if l.all.Len() > maxListing {
		return 0, fault.Permanentf("the listing is over 128 MiB: move old files away")
	}
	return l.all.Write(p)
}
