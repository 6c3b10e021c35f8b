// Package smtp hands one message, with one attachment, to a mail server.
//
// It runs the SMTP exchange itself, since go-mail's own client has one deadline for all of it, cannot be
// cancelled once it has dialled, and may report an error for a message that was delivered.
package smtp

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strconv"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/fault"
)

const (
	defaultStallTimeout = 2 * time.Minute
	// A server may scan a message before it answers, and giving up then makes a duplicate (RFC 5321, 4.5.3.2.6).
	defaultVerdictTimeout = 10 * time.Minute
	uploadPiece           = 64 << 10
)

// Config is a server and a login. With neither Password nor OAuth2 there is no login.
type Config struct {
	Host string
	Port int
	// Security defaults to StartTLS.
	Security v1alpha1.SMTPSecurity
	// CABundle holds PEM certificates to trust beside the system's.
	CABundle           string
	Username, Password string
	OAuth2             *httpclient.OAuth2
	Dialer             egress.Dialer
	// Deadline, if set, is when the Run times out. It bounds the retries for a token.
	Deadline time.Time
	// StallTimeout is how long a command, or a piece of the upload, may take. Default: 2 minutes.
	StallTimeout time.Duration
	// VerdictTimeout is how long the answer to the whole message may take. Default: 10 minutes.
	VerdictTimeout time.Duration
	// Gate is passed just before the end of the message's data.
	Gate *connector.Gate
}

// ofServer is a failure that comes before the server has heard of any recipient.
type ofServer struct{ error }

func (e ofServer) Unwrap() error { return e.error }

// StopsAnyMessage reports whether an error lies in the server, the login or the sender, and so not in one message.
func StopsAnyMessage(err error) bool { return errors.As(err, new(ofServer)) }

// Send makes one attempt, and returns nil if and only if the server accepted the message.
func Send(ctx context.Context, config Config, message Message) error {
	return converse(ctx, config, message, (*session).upload)
}

// Rehearse is a dry run of Send: it stops before the message itself.
func Rehearse(ctx context.Context, config Config, message Message) error {
	return converse(ctx, config, message, func(*session, []byte) error { return nil })
}

func converse(ctx context.Context, config Config, message Message, finish func(*session, []byte) error) error {
	content, err := message.render()
	if err != nil {
		return err
	}
	s := newSession(ctx, config)
	defer s.close()
	if err := s.open(); err != nil {
		return ofServer{err}
	}
	if err := s.announce(message, len(content)); err != nil {
		return err
	}
	if err := finish(s, content); err != nil {
		return err
	}
	s.quit()
	return nil
}

// announce sends the envelope: the sender and the recipients. It stops at any refusal, so that a retry reaches nobody
// twice.
func (s *session) announce(message Message, size int) error {
	sender := envelopeForm(message.From)
	if stated, value := s.client.Extension("SIZE"); stated {
		if limit, _ := strconv.Atoi(value); limit > 0 && size > limit {
			return fault.Permanentf("the message has %d bytes once encoded, and %s takes at most %d: %s", size, s.address, limit, makeSmaller)
		}
		sender += fmt.Sprintf(" SIZE=%d", size)
	}
	// Addresses are ASCII. Asking for SMTPUTF8 anyway would bounce at a later server that lacks it.
	s.client.SkipSMTPUTF8(true)
	if err := s.step("the sender "+message.From.Address, func() error { return s.client.Mail(sender) }); err != nil {
		return ofServer{err}
	}
	named := map[string]bool{}
	for _, to := range slices.Concat(message.To, message.CC, message.BCC) {
		if named[to.Address] {
			continue
		}
		named[to.Address] = true
		if err := s.step("the recipient "+to.Address, func() error { return s.client.Rcpt(envelopeForm(to)) }); err != nil {
			return err
		}
	}
	return nil
}

func envelopeForm(address *mail.Address) string {
	return (&mail.Address{Address: address.Address}).String()
}

func (s *session) upload(content []byte) error {
	const what = "the message"
	s.allow(s.config.StallTimeout)
	data, err := s.client.Data()
	if err != nil {
		return s.explain(what, err)
	}
	for piece := range slices.Chunk(content, uploadPiece) {
		s.allow(s.config.StallTimeout)
		if _, err := data.Write(piece); err != nil {
			// data stays open: closing it would tell the server that the message is complete.
			return s.explain(what, err)
		}
	}
	if err := s.config.Gate.Pass(); err != nil {
		return err
	}
	s.allow(s.config.VerdictTimeout)
	if err = data.Close(); err == nil {
		return nil
	}
	if refusalIn(err) != nil {
		s.config.Gate.Refuse()
		return s.explain(what, err)
	}
	return fault.Transientf("%w; it is unknown whether the server took the message", s.explain(what, err))
}
