package ftps

import (
	"context"
	"time"

	"daybook.dev/daybook/internal/connector"
)

// Stat implements connector.Source. If the server does not describe the file, it uses the listing of its folder.
func (s *Store) Stat(ctx context.Context, name string) (entry connector.Entry, err error) {
	err = s.do(ctx, func(session *session) (err error) {
		entry, err = session.stat(name)
		return err
	})
	if err != nil {
		return connector.Entry{}, describe("looking at", name, err)
	}
	return entry, nil
}

func (s *session) stat(name string) (connector.Entry, error) {
	it, err := s.probe(s.absolute(name))
	if isDenial(err) {
		return s.listAgain(name)
	}
	return it.entry(name), err
}

// listAgain returns a file as List does.
func (s *session) listAgain(name string) (connector.Entry, error) {
	it, err := s.find(s.absolute(name))
	if err != nil {
		return connector.Entry{}, err
	}
	return s.complete(name, it)
}

// probe describes what an absolute path leads to, without a listing. Some servers give a folder a SIZE too.
func (s *session) probe(name string) (item, error) {
	if err := s.run("CWD", name); !isDenial(err) {
		return item{kind: isFolder}, err
	}
	return s.measure(name)
}

func (s *session) measure(name string) (it item, err error) {
	if it.size, err = s.size(name); err == nil {
		it.modTime, err = s.modTime(name)
	}
	return it, err
}

func (s *session) size(name string) (int64, error) {
	text, err := s.command(done, "SIZE", name)
	size, ok := parseSize(text)
	if err == nil && !ok {
		err = refusal{550, "with no size"}
	}
	return size, err
}

// modTime is zero if the server will not say.
func (s *session) modTime(name string) (time.Time, error) {
	text, err := s.command(done, "MDTM", name)
	if isDenial(err) {
		return time.Time{}, nil
	}
	return parseTime(text), err
}

// complete asks for what a listing left out. A link that leads nowhere stays a file, so that Download reports it.
func (s *session) complete(name string, it item) (connector.Entry, error) {
	var asked item
	var err error
	switch {
	case it.isComplete():
		return it.entry(name), nil
	case it.kind == isLink:
		asked, err = s.probe(s.absolute(name))
	case it.size == unknownSize:
		asked, err = s.measure(s.absolute(name))
	default:
		asked = it
		asked.modTime, err = s.modTime(s.absolute(name))
	}
	if isDenial(err) {
		asked, err = item{}, nil
	}
	entry := asked.entry(name)
	entry.IsLink = it.kind == isLink
	return entry, err
}

func (it item) isComplete() bool {
	return it.kind == isFolder || it.kind == isFile && it.size != unknownSize && !it.modTime.IsZero()
}

// entry gives a file with no time the epoch, which never passes for unchanged.
func (it item) entry(name string) connector.Entry {
	if it.modTime.IsZero() {
		it.modTime = time.Unix(0, 0)
	}
	return connector.Entry{Path: name, IsDir: it.kind == isFolder, Size: max(it.size, 0), ModTime: it.modTime}
}
