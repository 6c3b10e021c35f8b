package ftps

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"daybook.dev/daybook/internal/fault"
)

// transfer is a data connection whose command the server has accepted. It must be finished.
type transfer struct {
	session *session
	socket  *socket
	data    *tls.Conn
	// release stops the wait for the session's end.
	release func() bool
}

// begin never uses the address that a server names: behind NAT it is wrong, and it could lead anywhere.
func (s *session) begin(command ...string) (*transfer, error) {
	port, err := s.passivePort()
	if err != nil {
		return nil, err
	}
	conn, err := s.dataDialer.Dial(s.alive, "tcp", net.JoinHostPort(s.dataHost, strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("opening a data connection: %w: firewalls and proxies must allow the server's passive ports", err)
	}
	t := &transfer{session: s, socket: &socket{Conn: conn, stallTimeout: s.stallTimeout}}
	t.data, t.release = tls.Client(t.socket, s.security), context.AfterFunc(s.alive, t.abort)
	// Some servers shake hands before they answer, and others after. An empty file needs it too.
	shaken := make(chan error, 1)
	go func() { shaken <- t.data.Handshake() }()
	if _, err := s.command(started, command...); err != nil {
		t.release()
		t.abort()
		<-shaken
		return nil, s.explainReuse(err)
	}
	if err := <-shaken; err != nil {
		_, err = t.finish(fmt.Errorf("starting TLS on the data connection: %w", err))
		return nil, err
	}
	return t, nil
}

func (s *session) passivePort() (int, error) {
	verb := "EPSV"
	if s.lacksEPSV {
		verb = "PASV"
	}
	text, err := s.command(done, verb)
	if isDenial(err) && !s.lacksEPSV {
		s.lacksEPSV = true
		return s.passivePort()
	}
	port, ok := parsePort(text)
	switch {
	case isDenial(err):
		return 0, fault.Permanentf("%s: have passive mode turned on there", err.Error())
	case isRefusal(err):
		return 0, fmt.Errorf("asking for a data connection: %s", err.Error())
	case err == nil && !ok:
		return 0, fault.Permanentf("the server's answer to %s names no port: %s", verb, s.secrets.Excerpt(text))
	}
	return port, err
}

// abort resets the connection, since a server may take one that is closed for the end of an upload.
func (t *transfer) abort() {
	if tcp, ok := t.socket.Conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = t.socket.Close()
}

// receive copies all that the server sends, and returns its last words.
func (t *transfer) receive(w io.Writer) (size int64, words string, err error) {
	size, err = io.Copy(w, t.data)
	words, err = t.finish(err)
	return size, words, err
}

func (t *transfer) send(content io.Reader) (int64, error) {
	size, err := io.Copy(t.data, content)
	if err == nil {
		err = t.data.CloseWrite()
	}
	if err == nil {
		// To close with a session ticket unread would reset the connection, and the server would lose the file's end.
		giveUp := time.AfterFunc(lastWords, func() { _ = t.socket.Close() })
		_, _ = io.Copy(io.Discard, t.data)
		giveUp.Stop()
	}
	_, err = t.finish(err)
	return size, err
}

// finish closes the data connection, and succeeds only if both the copy and the server say that all went well.
func (t *transfer) finish(failure error) (words string, _ error) {
	s := t.session
	t.release()
	if s.alive.Err() != nil {
		t.abort()
		return "", context.Cause(s.alive)
	}
	if failure == nil {
		_ = t.data.Close()
	} else {
		t.abort()
		defer time.AfterFunc(lastWords, func() { s.end(errLost) }).Stop()
	}
	words, err := s.expect(done)
	switch err = s.explainReuse(err); {
	case fault.IsPermanent(err):
		return "", err
	case isRefusal(err) && failure != nil:
		return "", fmt.Errorf("%w; %s", failure, err.Error())
	case isRefusal(err): // Whatever its code, it says nothing of the login's rights.
		return "", fmt.Errorf("the transfer failed: %s", err.Error())
	case failure != nil:
		return "", failure
	}
	return words, err
}

// explainReuse is for a server that wants its TLS session back. vsftpd then answers 522, and ProFTPD 425, which has
// other causes too.
func (s *session) explainReuse(err error) error {
	const advice = "if the server requires its TLS session to be reused, it must offer TLS 1.3 or session tickets"
	r, _ := errors.AsType[refusal](err)
	switch _, hasTicket := s.security.ClientSessionCache.Get(s.security.ServerName); {
	case r.code == 522:
		return fault.Permanentf("%s: %s", r.Error(), advice)
	case r.code == 425 && !hasTicket:
		return fmt.Errorf("%w: %s", err, advice)
	default:
		return err
	}
}
