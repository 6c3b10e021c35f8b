package servers

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// What Answer may return in place of a reply.
const (
	FTPHangUp = "hang up"
	FTPStall  = "stall"
)

// FTPSQuirks make a stand-in misbehave. Its functions are called from many goroutines.
type FTPSQuirks struct {
	// Answer returns a reply to give in place of carrying out a command, or "".
	Answer func(verb, argument string) string
	// Transfer replaces what is sent or stored, and the reply that follows, unless that is "".
	Transfer func(verb string, content []byte) (_ []byte, reply string)
	// Unsealed closes data connections without ending TLS, as a cut does.
	Unsealed bool
	// TLS changes the server's settings, before it starts.
	TLS func(*tls.Config)
}

// FTPSStandIn is a small server for explicit TLS that lists by MLSD, for what vsftpd cannot be made to do.
type FTPSStandIn struct {
	*FTPS
	quirks   FTPSQuirks
	listener net.Listener
	security *tls.Config

	mu       sync.Mutex
	commands []string
}

// StartFTPSStandIn starts one.
func StartFTPSStandIn(quirks FTPSQuirks) (*FTPSStandIn, error) {
	server, err := newFTPS("")
	if err != nil {
		return nil, err
	}
	pair, errPair := tls.X509KeyPair([]byte(server.CABundle), server.key)
	listener, err := net.Listen("tcp", server.address())
	if err := errors.Join(errPair, err); err != nil {
		server.Stop()
		return nil, err
	}
	security := &tls.Config{Certificates: []tls.Certificate{pair}}
	if quirks.TLS != nil {
		quirks.TLS(security)
	}
	s := &FTPSStandIn{FTPS: server, quirks: quirks, listener: listener, security: security}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go (&ftpSession{FTPSStandIn: s, conn: conn}).serve()
		}
	}()
	return s, nil
}

// Stop takes no more connections, and removes the files.
func (s *FTPSStandIn) Stop() {
	_ = s.listener.Close()
	s.FTPS.Stop()
}

// Commands returns each line that it has been sent.
func (s *FTPSStandIn) Commands() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands)
}

type ftpSession struct {
	*FTPSStandIn
	conn             net.Conn
	passive          net.Listener
	folder, renaming string
}

func (s *ftpSession) serve() {
	defer s.conn.Close()
	defer s.endPassive()
	fmt.Fprint(s.conn, "220-A stand-in\r\n220 Ready\r\n")
	for lines := bufio.NewScanner(s.conn); lines.Scan(); {
		s.mu.Lock()
		s.commands = append(s.commands, lines.Text())
		s.mu.Unlock()
		verb, argument, _ := strings.Cut(lines.Text(), " ")
		var reply string
		if s.quirks.Answer != nil {
			reply = s.quirks.Answer(verb, argument)
		}
		if reply == "" {
			reply = s.carryOut(verb, argument)
		}
		switch reply {
		case FTPHangUp:
			return
		case FTPStall:
			continue
		}
		if fmt.Fprint(s.conn, reply, "\r\n"); strings.HasPrefix(reply, "234") {
			s.conn = tls.Server(s.conn, s.security)
			lines = bufio.NewScanner(s.conn)
		}
	}
}

func (s *ftpSession) carryOut(verb, argument string) string {
	switch verb {
	case "AUTH":
		return "234 Go on"
	case "USER":
		return "331 And the password"
	case "PASS":
		if argument != s.Password {
			return "530 The password is not " + argument
		}
		return "230 Welcome"
	case "PBSZ", "PROT", "TYPE", "OPTS", "QUIT":
		return "200 Yes"
	case "FEAT":
		return "211-Features\r\n MLST type*;size*;modify*;\r\n UTF8\r\n211 End"
	case "PWD":
		return `257 "/" is the folder`
	case "EPSV", "PASV":
		return s.listen(verb)
	}
	reply, err := s.onFile(verb, filepath.Join(s.Dir, filepath.Clean("/"+argument)))
	if err != nil {
		return "550 No"
	}
	return reply
}

const ftpTime = "20060102150405.000"

func (s *ftpSession) onFile(verb, name string) (string, error) {
	info, err := os.Stat(name)
	switch verb {
	case "CWD":
		if _, err = os.Stat(name + "/."); err == nil {
			s.folder = name
		}
		return "250 Entered", err
	case "SIZE", "MDTM":
		if err != nil || !info.Mode().IsRegular() {
			return "", fs.ErrInvalid
		} else if verb == "SIZE" {
			return fmt.Sprint("213 ", info.Size()), nil
		}
		return "213 " + info.ModTime().UTC().Format(ftpTime), nil
	case "MKD":
		return "257 Made", os.Mkdir(name, 0o755)
	case "DELE":
		return "250 Removed", os.Remove(name)
	case "RNFR":
		s.renaming = name
		return "350 And the new name", err
	case "RNTO": // As on Windows, it does not overwrite.
		if err == nil {
			return "", fs.ErrExist
		}
		return "250 Renamed", os.Rename(s.renaming, name)
	case "MLSD", "LIST":
		return s.transfer(verb, s.facts(), nil), nil
	case "RETR":
		content, err := os.ReadFile(name)
		if err != nil {
			return "", err
		}
		return s.transfer(verb, content, nil), nil
	case "STOR":
		file, err := os.Create(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		return s.transfer(verb, nil, file), nil
	default:
		return "502 Unknown", nil
	}
}

func (s *ftpSession) facts() []byte {
	text := []byte("type=cdir; /a/folder\r\n")
	entries, _ := os.ReadDir(s.folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			kind := map[fs.FileMode]string{0: "file", fs.ModeDir: "dir", fs.ModeSymlink: "OS.unix=symlink", fs.ModeNamedPipe: "OS.unix=fifo"}
			text = fmt.Appendf(text, "Type=%s;Size=%d;Modify=%s; %s\r\n", kind[entry.Type()], info.Size(), info.ModTime().UTC().Format(ftpTime), entry.Name())
		}
	}
	return text
}

func (s *ftpSession) endPassive() {
	if s.passive != nil {
		_ = s.passive.Close()
	}
}

// listen names another loopback address in its answer to PASV, as a server behind NAT names a wrong one.
func (s *ftpSession) listen(verb string) string {
	s.endPassive()
	var err error
	if s.passive, err = net.Listen("tcp", net.JoinHostPort(s.Host, "0")); err != nil {
		return "425 No port"
	}
	port := s.passive.Addr().(*net.TCPAddr).Port
	if verb == "PASV" {
		return fmt.Sprintf("227 Passive (127,0,0,2,%d,%d)", port/256, port%256)
	}
	return fmt.Sprintf("229 Passive (|||%d|)", port)
}

// transfer sends content, or else receives a file. Unlike vsftpd it shakes hands before it answers.
func (s *ftpSession) transfer(verb string, content []byte, file *os.File) (reply string) {
	conn, err := s.passive.Accept()
	if err != nil {
		return "425 No connection"
	}
	defer conn.Close()
	data := tls.Server(conn, s.security)
	if data.Handshake() != nil || !data.ConnectionState().DidResume {
		return "522 The session must be reused"
	}
	fmt.Fprint(s.conn, "150 Here it goes\r\n")
	var to io.Writer = data
	if file != nil {
		to = file
		content, err = io.ReadAll(data)
	}
	if s.quirks.Transfer != nil {
		content, reply = s.quirks.Transfer(verb, content)
	}
	if _, errWrite := to.Write(content); err != nil || errWrite != nil {
		return "426 Aborted"
	}
	if !s.quirks.Unsealed {
		_ = data.CloseWrite()
	}
	return cmp.Or(reply, "226 Done")
}
