// Package ftps reads and writes files on an FTP server, over TLS alone.
//
// It speaks the protocol itself, on net/textproto. The usual library, jlaffaye/ftp, drops each line of a listing that
// it cannot parse, and hides the reply in which vsftpd says that it could not open the folder.
package ftps

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/fault"
)

const (
	defaultHandshakeTimeout = 30 * time.Second
	defaultStallTimeout     = 2 * time.Minute
	defaultConnections      = 4
)

// Config is a server and a login.
type Config struct {
	v1alpha1.FTPSConnection
	CABundle string
	Dialer   egress.Dialer

	Username, Password string
	// Certificate and Key are the client's, in PEM, if the server asks for one.
	Certificate, Key string

	// HandshakeTimeout bounds connecting and logging in.
	HandshakeTimeout time.Duration
	// StallTimeout is how long the server may leave a command unanswered, or a transfer still.
	StallTimeout time.Duration
}

func (c Config) host() string { return strings.Trim(c.Host, "[]") }

func (c Config) address() string { return net.JoinHostPort(c.host(), strconv.Itoa(c.PortOrDefault())) }

func (c Config) connections() int { return int(cmp.Or(c.MaxConnections, defaultConnections)) }

// Store is an FTPS server. Its root is the folder that the login starts in, and a path that begins with "/" is
// absolute. A session does one thing at a time, so it opens more of them as calls overlap.
type Store struct {
	config   Config
	security *tls.Config
	// room limits the sessions in use.
	room *semaphore.Weighted
	// alive ends with Close, and every session with it.
	alive context.Context
	end   context.CancelCauseFunc

	mu   sync.Mutex
	idle []*session
	// limit is how much of room is left to use.
	limit int
}

// Open connects and logs in.
func Open(ctx context.Context, config Config) (*Store, error) {
	security, err := config.tlsConfig()
	if err != nil {
		return nil, err
	}
	s := &Store{config: config, security: security, room: semaphore.NewWeighted(int64(config.connections())), limit: config.connections()}
	s.alive, s.end = context.WithCancelCause(context.Background())
	first, err := s.dial(ctx)
	if err != nil {
		s.end(err)
		return nil, err
	}
	s.idle = []*session{first}
	return s, nil
}

// Close implements connector.Source.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var goodbyes sync.WaitGroup
	for _, session := range s.idle {
		goodbyes.Go(session.quit)
	}
	goodbyes.Wait()
	s.idle = nil
	s.end(net.ErrClosed)
	return nil
}

// do gives commands a session of their own, which ends if ctx does. They must not wait for a second one.
//
// A server drops an idle session, which shows only at the next command. So the first one must be safe to repeat.
func (s *Store) do(ctx context.Context, commands func(*session) error) error {
	for {
		session, wasIdle, err := s.take(ctx)
		if err != nil {
			return err
		}
		before := session.replies
		inTime := context.AfterFunc(ctx, func() { session.end(ctx.Err()) })
		err = commands(session)
		if !inTime() {
			session.end(ctx.Err())
		}
		wasDropped := wasIdle && session.replies == before && session.alive.Err() != nil && !errors.Is(err, os.ErrDeadlineExceeded)
		s.giveBack(session)
		if err == nil || !wasDropped {
			return err
		}
	}
}

func (s *Store) take(ctx context.Context) (_ *session, wasIdle bool, _ error) {
	for {
		if err := s.room.Acquire(ctx, 1); err != nil {
			return nil, false, err
		}
		if session := s.takeIdle(); session != nil {
			return session, true, nil
		}
		session, err := s.dial(ctx)
		if err == nil {
			return session, false, nil
		}
		if ctx.Err() != nil || !s.shrink() {
			s.room.Release(1)
			return nil, false, err
		}
	}
}

func (s *Store) takeIdle() (session *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		session, s.idle = s.idle[last], s.idle[:last]
	}
	return session
}

// shrink gives up the caller's part of room, unless that is the last. The login has worked before, and servers refuse
// one too many in any way: with 421, as a wrong password, or by hanging up.
func (s *Store) shrink() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limit == 1 {
		return false
	}
	s.limit--
	return true
}

func (s *Store) giveBack(session *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if session.alive.Err() == nil {
		s.idle = append(s.idle, session)
	}
	s.room.Release(1)
}

func describe(action, path string, err error) error {
	path = cmp.Or(path, ".")
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist), isDenial(err), fault.IsPermanent(err):
		return fault.Permanentf("%s %s: %w", action, path, err)
	default:
		return fault.Transientf("%s %s: %w", action, path, err)
	}
}
