package ftps

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/textproto"
	"os"
	"path"
	"strings"
	"time"

	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/fault"
)

const (
	maxReply = 256 << 10
	// lastWords is how long to wait for what is only of use if it comes soon.
	lastWords = 5 * time.Second
)

// The first digit of a reply's code.
const (
	started  = 1
	done     = 2
	needMore = 3
)

var (
	errLost      = errors.New("the connection was lost")
	errLineBreak = fault.Permanentf("FTP cannot send a name that holds a line break or the character NUL: rename it")
)

// session is one control connection, and is used by one caller at a time.
type session struct {
	control net.Conn
	reader  *textproto.Reader
	// unread bounds the reply that is being read.
	unread  *io.LimitedReader
	replies int
	secrets *redact.Secrets
	// alive ends, with the cause, when the connection does. Its sockets are then closed.
	alive context.Context
	end   context.CancelCauseFunc

	// security holds the TLS session that each data connection resumes.
	security     *tls.Config
	stallTimeout time.Duration
	// dataDialer and dataHost lead to where the control connection does.
	dataDialer egress.Dialer
	dataHost   string

	home               string
	hasMLSD, lacksEPSV bool
}

// refusal is a reply with a code from 400 up, after which the session goes on.
type refusal struct {
	code  int
	words string
}

func (r refusal) Error() string { return fmt.Sprintf("the server answered %d %s", r.code, r.words) }

// Is takes a denial for a lack of rights. FTP has the same code for a missing file, which whyRefused tells apart.
func (r refusal) Is(target error) bool { return target == fs.ErrPermission && isDenial(r) }

func isRefusal(err error) bool { return errors.As(err, new(refusal)) }

// isDenial reports a refusal that would come again. 552 is a full disk or quota, which may pass.
func isDenial(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.code >= 500 && r.code != 552
}

// talkOver drops whatever is left of the connection's earlier text, so that nothing unencrypted passes for a reply.
func (s *session) talkOver(conn net.Conn) {
	s.control, s.unread = conn, &io.LimitedReader{R: conn}
	s.reader = textproto.NewReader(bufio.NewReader(s.unread))
}

// absolute returns the path to send. Servers find options, times and home folders at the start of a relative one.
func (s *session) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(s.home, name)
}

func canSend(text string) bool { return !strings.ContainsAny(text, "\r\n\x00") }

// command sends one, and returns the text of a reply of the wanted class.
func (s *session) command(class int, words ...string) (string, error) {
	if err := s.send(words...); err != nil {
		return "", err
	}
	return s.expect(class)
}

func (s *session) run(words ...string) error {
	_, err := s.command(done, words...)
	return err
}

func (s *session) send(words ...string) error {
	line := strings.Join(words, " ")
	if !canSend(line) {
		return errLineBreak
	}
	if s.alive.Err() != nil {
		return context.Cause(s.alive)
	}
	if _, err := io.WriteString(s.control, line+"\r\n"); err != nil {
		return s.fail(err)
	}
	return nil
}

func (s *session) expect(class int) (string, error) {
	code, text, err := s.reply()
	if err == nil && code/100 != class {
		err = s.fail(fmt.Errorf("the server answered %d %s, which does not fit the command", code, s.secrets.Excerpt(text)))
	}
	return text, err
}

func (s *session) reply() (code int, text string, _ error) {
	s.unread.N = maxReply
	code, text, err := s.reader.ReadResponse(0)
	switch {
	case errors.As(err, new(textproto.ProtocolError)), s.unread.N == 0:
		return 0, "", s.fail(errors.New("the server's answer is not FTP: check host and port, and whether it speaks SFTP instead"))
	case err != nil:
		return 0, "", s.fail(err)
	case code == 421:
		return 0, "", s.fail(fmt.Errorf("the server hung up with 421 %s", s.secrets.Excerpt(text)))
	}
	s.replies++
	if code >= 400 {
		return code, "", refusal{code, s.secrets.Excerpt(text)}
	}
	return code, text, nil
}

// fail ends the session, and returns the first cause of that.
func (s *session) fail(err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errLost
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("the server has not answered for %s: %w", s.stallTimeout, os.ErrDeadlineExceeded)
	}
	s.end(err)
	return context.Cause(s.alive)
}

// quit waits for the server's goodbye, so that it no longer counts this login when the next one comes.
func (s *session) quit() {
	defer time.AfterFunc(lastWords, func() { s.end(net.ErrClosed) }).Stop()
	_ = s.run("QUIT")
	_ = s.control.Close()
}

// socket counts only the time spent waiting for the server, so a slow reader or gate is no stall.
type socket struct {
	net.Conn
	stallTimeout time.Duration
	// ended says that a read has met the end of TCP.
	ended bool
}

func (s *socket) Read(p []byte) (int, error) {
	_ = s.SetReadDeadline(time.Now().Add(s.stallTimeout))
	n, err := s.Conn.Read(p)
	s.ended = errors.Is(err, io.EOF)
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	_ = s.SetWriteDeadline(time.Now().Add(s.stallTimeout))
	return s.Conn.Write(p)
}
