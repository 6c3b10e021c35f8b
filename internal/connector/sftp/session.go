package sftp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"daybook.dev/daybook/internal/connector/redact"
)

var errLost = errors.New("the connection was lost")

// session is one connection. The library's calls take no context, so closing the socket is what ends them.
type session struct {
	client  *sftp.Client
	secrets *redact.Secrets
	// pipelines says that a file's requests may be sent before the earlier ones are answered.
	pipelines bool
	// alive ends, with the cause, when the connection does.
	alive context.Context
	end   context.CancelCauseFunc

	// waiting counts the calls in progress. progress rises with each reply, and when a call starts after an idle
	// period.
	waiting, progress atomic.Int64
	// closing counts the downloaded files whose close the server has not yet confirmed.
	closing atomic.Int64
	// large counts the downloads in progress that could each fill the window.
	large atomic.Int64
}

func startSession(socket net.Conn, c Config, config *ssh.ClientConfig) (*session, error) {
	conn, channels, requests, err := ssh.NewClientConn(socket, c.address(), config)
	if err != nil {
		return nil, err
	}
	channel, err := ssh.NewClient(conn, channels, requests).NewSession()
	if err != nil {
		return nil, err
	}
	in, errIn := channel.StdinPipe()
	out, errOut := channel.StdoutPipe()
	diagnostics, errDiagnostics := channel.StderrPipe()
	if err := errors.Join(errIn, errOut, errDiagnostics, channel.RequestSubsystem("sftp")); err != nil {
		return nil, err
	}
	// If nothing read it, it would use up the channel's window.
	go func() { _, _ = io.Copy(io.Discard, diagnostics) }()

	s := &session{secrets: redact.New(c.Password), pipelines: !c.DisablePipelining}
	s.alive, s.end = context.WithCancelCause(context.Background())
	batches := &batcher{filled: make(chan struct{}, 1)}
	go func() {
		batches.send(s.alive, in)
		s.end(errLost)
	}()
	if s.client, err = sftp.NewClientPipe(replies{out, &s.progress}, batches); err != nil {
		s.end(err)
		return nil, err
	}
	go func() {
		_ = s.client.Wait()
		s.end(errLost)
	}()
	go func() {
		s.watch(cmp.Or(c.StallTimeout, defaultStallTimeout))
		_ = socket.Close()
	}()
	return s, nil
}

// replies counts SFTP's bytes and not the socket's, since a server whose disk hangs still sends keep-alives.
type replies struct {
	io.Reader
	progress *atomic.Int64
}

func (r replies) Read(p []byte) (int, error) {
	defer r.progress.Add(1)
	return r.Reader.Read(p)
}

// watch ends the session once calls have waited for limit without a reply. It returns when the session has ended.
func (s *session) watch(limit time.Duration) {
	const polls = 4
	ticker := time.NewTicker(limit / polls)
	defer ticker.Stop()
	for last, quiet := int64(0), 0; quiet < polls; {
		select {
		case <-s.alive.Done():
			return
		case <-ticker.C:
		}
		quiet++
		if now := s.progress.Load(); now != last || s.waiting.Load() == 0 {
			last, quiet = now, 0
		}
	}
	s.end(fmt.Errorf("the server has not answered for %s", limit))
}

// closeLater ends the lease once the server has closed the file. Others may wait for that, so it is under the stall timeout.
func (l lease) closeLater(f *sftp.File) {
	l.closing.Add(1)
	go func() {
		defer l.closing.Add(-1)
		defer l.release()
		_ = l.call(context.Background(), f.Close)
	}()
}

// atOnce returns how many requests to send together, where n would be fastest.
func (s *session) atOnce(n int) int {
	if s.pipelines {
		return n
	}
	return 1
}

// hangUp first waits for the pending closes, since a server may otherwise log a download as aborted.
func (s *session) hangUp() {
	ctx, cancel := context.WithTimeout(s.alive, 2*time.Second)
	defer cancel()
	for s.closing.Load() > 0 && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	s.end(net.ErrClosed)
}

// call runs requests under ctx and the stall timeout. If the connection ends, it returns the cause.
func (s *session) call(ctx context.Context, requests func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.waiting.Add(1) == 1 {
		s.progress.Add(1)
	}
	defer s.waiting.Add(-1)
	defer context.AfterFunc(ctx, func() { s.end(ctx.Err()) })()
	err := requests()
	if err != nil && s.alive.Err() != nil {
		return context.Cause(s.alive)
	}
	return s.secrets.ScrubError(err)
}
