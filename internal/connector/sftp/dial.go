package sftp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/fault"
)

// dropsTolerated is for OpenSSH, which drops new connections at random while many clients are logging in.
const dropsTolerated = 3

// unpinnedKey carries the server's key out of a handshake.
type unpinnedKey struct{ key ssh.PublicKey }

func (unpinnedKey) Error() string { return "the host key is not pinned" }

func dial(ctx context.Context, c Config) (*session, error) {
	auth, err := c.authMethods()
	if err != nil {
		return nil, err
	}
	trust, err := newTrust(c.HostKeys, c.algorithms().HostKeys)
	if err != nil {
		return nil, err
	}
	for drops := 0; ; {
		s, err := handshake(ctx, c, trust, auth)
		unpinned, isUnpinned := errors.AsType[unpinnedKey](err)
		_, nothingInCommon := errors.AsType[*ssh.AlgorithmNegotiationError](err)
		switch {
		case err == nil:
			return s, nil
		case ctx.Err() != nil:
			return nil, fault.Transientf("connecting to %s: %w", c.address(), ctx.Err())
		case isUnpinned && trust.refuse(unpinned.key):
		case isUnpinned, nothingInCommon && len(trust.refused) > 0:
			return nil, trust.mismatch(c.address())
		case wasDropped(err) && drops < dropsTolerated:
			drops++
			_ = connector.Sleep(ctx, time.Duration(drops)*(100*time.Millisecond+rand.N(300*time.Millisecond))) // The next handshake sees an ended ctx.
		default:
			return nil, redact.New(c.Password).ScrubError(describeHandshake(c, err))
		}
	}
}

func handshake(ctx context.Context, c Config, trust *trust, auth []ssh.AuthMethod) (*session, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.HandshakeTimeout, defaultHandshakeTimeout))
	defer cancel()
	socket, err := c.Dialer.Dial(ctx, "tcp", c.address())
	if err != nil {
		return nil, err
	}
	inTime := context.AfterFunc(ctx, func() { _ = socket.Close() })
	algorithms := c.algorithms()
	s, err := startSession(socket, c, &ssh.ClientConfig{
		Config: ssh.Config{KeyExchanges: algorithms.KeyExchanges, Ciphers: algorithms.Ciphers, MACs: algorithms.MACs},
		User:   c.Username, Auth: auth, HostKeyAlgorithms: trust.algorithms, HostKeyCallback: trust.verify,
	})
	if !inTime() {
		err = os.ErrDeadlineExceeded
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	return s, nil
}

func wasDropped(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func describeHandshake(c Config, err error) error {
	negotiation, nothingInCommon := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	_, byProxy := errors.AsType[egress.Refusal](err)
	text := strings.ToLower(err.Error())
	switch {
	case byProxy:
		return fault.Permanentf("connecting to %s: %w", c.address(), err)
	case nothingInCommon:
		advice := "set legacyAlgorithms if it is an old server"
		if c.LegacyAlgorithms {
			advice = "legacyAlgorithms has none of them"
		}
		return fault.Permanentf("%s has no %s in common with Daybook: it offers %s; %s",
			c.address(), negotiation.What, strings.Join(negotiation.RequestedAlgorithms, ", "), advice)
	// Package ssh has no error types for these. Message 51 is a refusal in place of a keyboard-interactive prompt.
	case strings.Contains(text, "unable to authenticate"), strings.Contains(text, "authentication fail"),
		strings.Contains(text, "unexpected message type 51"):
		return fault.Permanentf("%s refused the login (authentication failed): check username and %s in the Secret", c.address(), c.credentialKeys())
	case strings.Contains(text, "subsystem request failed"):
		return fault.Permanentf("%s took the login but does not offer SFTP", c.address())
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return fault.Transientf("connecting to %s: no SFTP session after %s: check host, port and firewalls, and whether the server speaks FTPS instead",
			c.address(), cmp.Or(c.HandshakeTimeout, defaultHandshakeTimeout))
	default:
		return fault.Transientf("connecting to %s: %w", c.address(), err)
	}
}

// credentialKeys names the Secret's keys that the login uses.
func (c Config) credentialKeys() string {
	switch {
	case len(c.PrivateKey) == 0:
		return "password"
	case c.Password == "":
		return "ssh-privatekey"
	default:
		return "ssh-privatekey and password"
	}
}
