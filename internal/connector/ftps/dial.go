package ftps

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"path"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/fault"
)

func (c Config) tlsConfig() (*tls.Config, error) {
	security, err := httpclient.TLSConfig(c.CABundle)
	if err != nil {
		return nil, err
	}
	// With records of one size, an upload that is cut off leaves a multiple of it, by which a retry knows it.
	security.ServerName, security.DynamicRecordSizingDisabled = c.host(), true
	if c.Certificate != "" || c.Key != "" {
		pair, err := tls.X509KeyPair([]byte(c.Certificate), []byte(c.Key))
		if err != nil { // It may quote the key.
			return nil, fault.Permanentf("tls.crt and tls.key in the Secret must be a certificate and its unencrypted key, both in PEM")
		}
		// Go would hold it back from a server that names other issuers, as one does that has it on file.
		security.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return security, nil
}

// keptTicket does not forget the TLS session when a handshake fails, as it may for each command that is refused.
type keptTicket struct{ tls.ClientSessionCache }

func (k keptTicket) Put(key string, state *tls.ClientSessionState) {
	if state != nil {
		k.ClientSessionCache.Put(key, state)
	}
}

func (s *Store) dial(parent context.Context) (*session, error) {
	if s.alive.Err() != nil {
		return nil, net.ErrClosed
	}
	c := s.config
	ctx, cancel := context.WithTimeout(parent, c.HandshakeTimeout)
	defer cancel()
	fresh := &session{security: s.security.Clone(), stallTimeout: c.StallTimeout, secrets: redact.New(c.Password)}
	// A server wants the TLS session of this very login back, so logins share no cache.
	fresh.security.ClientSessionCache = keptTicket{tls.NewLRUClientSessionCache(1)}
	fresh.alive, fresh.end = context.WithCancelCause(s.alive)

	inTime := context.AfterFunc(ctx, func() { fresh.end(ctx.Err()) })
	err := fresh.start(c)
	if inTime() && err == nil {
		return fresh, nil
	}
	fresh.end(err)
	switch {
	case parent.Err() != nil:
		return nil, fault.Transientf("connecting to %s: %w", c.address(), parent.Err())
	case ctx.Err() != nil:
		return nil, fault.Transientf("connecting to %s: no FTPS session after %s: check host, port and firewalls, "+
			"and whether the server needs ftps.tls Implicit", c.address(), c.HandshakeTimeout)
	default:
		return nil, describe("connecting to", c.address(), explainTLS(err))
	}
}

func explainTLS(err error) error {
	network, isNetwork := errors.AsType[*net.OpError](err)
	misnamed, isMisnamed := errors.AsType[x509.HostnameError](err)
	switch {
	case isMisnamed && len(misnamed.Certificate.DNSNames)+len(misnamed.Certificate.IPAddresses) == 0:
		return fault.Permanentf("the server's certificate has no subjectAltName, so it names no host: have it issued again with one")
	case isMisnamed:
		return fault.Permanentf("%w: set ftps.host to a name that the certificate has", err)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fault.Permanentf("%w: set spec.caBundle to the certificate of the server's CA", err)
	case errors.As(err, new(tls.RecordHeaderError)):
		return fault.Permanentf("the server does not speak TLS there: check port and ftps.tls, which is Explicit for a server that greets first")
	case isNetwork && network.Op == "remote error":
		return fault.Permanentf("%w: the server must offer TLS 1.2 or later with ECDHE, and may want tls.crt and tls.key in the Secret", err)
	default:
		return err
	}
}

func (s *session) start(c Config) error {
	conn, err := c.Dialer.Dial(s.alive, "tcp", c.address())
	if err != nil {
		return err
	}
	context.AfterFunc(s.alive, func() { _ = conn.Close() })
	// A name may stand for several servers, and only this one will listen for the data.
	if s.dataHost, _, err = net.SplitHostPort(conn.RemoteAddr().String()); err != nil {
		return err
	}
	if c.Dialer.IsProxied(c.host()) {
		s.dataDialer = c.Dialer
	}
	if err := s.secure(&socket{Conn: conn, stallTimeout: s.stallTimeout}, c.TLS); err != nil {
		return err
	}
	if err := s.logIn(c); err != nil {
		return err
	}
	return s.setUp()
}

// secure succeeds only once the server's certificate is checked. Before that it sends nothing but AUTH TLS.
func (s *session) secure(conn net.Conn, mode v1alpha1.FTPSMode) error {
	if mode != v1alpha1.FTPSImplicit {
		s.talkOver(conn)
		if err := s.awaitGreeting(); err != nil {
			return err
		}
		if err := s.run("AUTH TLS"); isDenial(err) {
			return fault.Permanentf("it does not offer TLS, so no login was sent (%s): have TLS turned on there", err.Error())
		} else if err != nil {
			return err
		}
	}
	encrypted := tls.Client(conn, s.security)
	if err := encrypted.Handshake(); err != nil {
		return s.fail(err)
	}
	s.talkOver(encrypted)
	if mode == v1alpha1.FTPSImplicit {
		return s.awaitGreeting()
	}
	return nil
}

func (s *session) awaitGreeting() error {
	for {
		if code, _, err := s.reply(); err != nil || code/100 != started {
			return err
		}
	}
}

func (s *session) logIn(c Config) error {
	if !canSend(c.Username + c.Password) {
		return fault.Permanentf("username or password in the Secret holds a line break, which FTP cannot send")
	}
	if err := s.send("USER", c.Username); err != nil {
		return err
	}
	code, _, err := s.reply()
	if code/100 == needMore {
		err = s.run("PASS", c.Password)
	}
	if !isDenial(err) {
		return err
	}
	// Some servers give a login too many the code of a wrong password.
	if words := strings.ToLower(err.Error()); strings.Contains(words, "maximum number") || strings.Contains(words, "too many connections") {
		return fault.Transientf("%s: lower maxConcurrentRuns or ftps.maxConnections", err.Error())
	}
	return fault.Permanentf("it refused the login (%s): check username, and password or tls.crt, in the Secret", err.Error())
}

func (s *session) setUp() error {
	// Only PROT's answer counts.
	if err := s.run("PBSZ 0"); err != nil && !isRefusal(err) {
		return err
	}
	if err := s.run("PROT P"); isDenial(err) {
		return fault.Permanentf("it will not encrypt files (%s): have PROT P allowed there", err.Error())
	} else if err != nil {
		return err
	}
	features, err := s.command(done, "FEAT")
	if err != nil && !isDenial(err) {
		return err
	}
	if s.hasMLSD = offers(features, "MLST"); offers(features, "UTF8") {
		if err := s.run("OPTS UTF8 ON"); err != nil && !isDenial(err) {
			return err
		}
	}
	if err := s.run("TYPE I"); err != nil {
		return err
	}
	where, err := s.command(done, "PWD")
	if s.home = parseFolder(where); err == nil && !path.IsAbs(s.home) {
		return fault.Permanentf("the login starts in %s: only a server whose paths begin with / can be used", s.secrets.Excerpt(where))
	}
	return err
}
