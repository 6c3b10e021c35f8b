package servers

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/manager/certificate"
)

// FTPS is a running FTPS server on loopback. Its certificate is also good for ProxiedHost.
type FTPS struct {
	*process
	Host string
	Port int
	TLS  v1alpha1.FTPSMode
	// Dir is the folder that a login starts in.
	Dir                string
	Username, Password string
	CABundle           string
	key                []byte
}

// Connection returns a spec that leads to the server.
func (s *FTPS) Connection() v1alpha1.ConnectionSpec {
	return v1alpha1.ConnectionSpec{CABundle: s.CABundle, FTPS: &v1alpha1.FTPSConnection{Host: s.Host, Port: int32(s.Port), TLS: s.TLS}}
}

// Secret returns its login.
func (s *FTPS) Secret() map[string]string {
	return map[string]string{"username": s.Username, "password": s.Password}
}

func (s *FTPS) address() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

func newFTPS(mode v1alpha1.FTPSMode) (*FTPS, error) {
	p, err := newProcess("ftps")
	if err != nil {
		return nil, err
	}
	// Without root and a system account, vsftpd has only this user. It still checks the password.
	s := &FTPS{process: p, TLS: mode, Dir: filepath.Join(p.work, "home"), Username: "ftp", Password: rand.Text()}
	var public []byte
	var errListen error
	s.Host, s.Port, errListen = listenAddress("", 0)
	public, s.key, err = certificate.Issue([]string{s.Host, ProxiedHost}, time.Now())
	s.CABundle = string(public)
	if err := errors.Join(errListen, err, os.Mkdir(s.Dir, 0o755)); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// VsftpdOptions shape a server.
type VsftpdOptions struct {
	TLS v1alpha1.FTPSMode
	// OnlyTLS12 turns TLS 1.3 off.
	OnlyTLS12 bool
	// Unprivileged makes the modes of files count, also if the caller is root.
	Unprivileged bool
	// Config holds lines of vsftpd.conf, which win over the usual ones.
	Config []string
}

// StartVsftpd starts Debian's vsftpd. It requires TLS, and that each data connection reuses the login's TLS session.
func StartVsftpd(opts VsftpdOptions) (*FTPS, error) {
	s, err := newFTPS(opts.TLS)
	if err != nil {
		return nil, err
	}
	if err := s.launchVsftpd(opts); err != nil {
		s.Stop()
		return nil, fmt.Errorf("starting vsftpd, from Debian's package of that name: %w", err)
	}
	return s, nil
}

func (s *FTPS) launchVsftpd(opts VsftpdOptions) error {
	in := func(name string) string { return filepath.Join(s.work, name) }
	config := []string{
		"listen=YES", "listen_address=" + s.Host, "listen_port=" + strconv.Itoa(s.Port),
		"run_as_launching_user=YES", "seccomp_sandbox=NO", "isolate=NO", "isolate_network=NO",
		"anonymous_enable=YES", "anon_root=" + s.Dir, "secure_email_list_enable=YES", "email_password_file=" + in("password"), "delay_failed_login=0",
		"write_enable=YES", "anon_upload_enable=YES", "anon_mkdir_write_enable=YES", "anon_other_write_enable=YES", "anon_world_readable_only=NO",
		"ssl_enable=YES", "ssl_ciphers=HIGH", "allow_anon_ssl=YES", "force_anon_logins_ssl=YES", "force_anon_data_ssl=YES",
		"require_ssl_reuse=YES", "strict_ssl_read_eof=YES", "rsa_cert_file=" + in("tls.crt"), "rsa_private_key_file=" + in("tls.key"),
		"xferlog_enable=YES", "log_ftp_protocol=YES", "debug_ssl=YES", "vsftpd_log_file=" + in("log"),
	}
	if opts.TLS == v1alpha1.FTPSImplicit {
		config = append(config, "implicit_ssl=YES")
	}
	// This vsftpd has no setting for TLS 1.3, but OpenSSL has.
	openSSL := "openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n[c]\nMinProtocol = TLSv1.3\n"
	if opts.OnlyTLS12 {
		openSSL = strings.Replace(openSSL, "MinProtocol = TLSv1.3", "MaxProtocol = TLSv1.2", 1)
	}
	if err := writeFiles(s.work, map[string][]byte{
		"vsftpd.conf": []byte(strings.Join(slices.Concat(config, opts.Config), "\n") + "\n"), "openssl.cnf": []byte(openSSL),
		"password": []byte(s.Password + "\n"), "tls.crt": []byte(s.CABundle), "tls.key": s.key, "log": nil,
	}); err != nil {
		return err
	}
	if opts.Unprivileged && os.Geteuid() == 0 {
		s.account = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := s.handOver(".", "home", "vsftpd.conf", "openssl.cnf", "password", "tls.crt", "tls.key", "log"); err != nil {
			return err
		}
	}
	cmd := exec.Command("/usr/sbin/vsftpd", in("vsftpd.conf"))
	cmd.Env = []string{"OPENSSL_CONF=" + in("openssl.cnf")}
	return s.start(cmd, func() bool {
		conn, err := net.Dial("tcp", s.address())
		return err == nil && conn.Close() == nil
	})
}
