package cli

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/connector/egress"
	"daybook.dev/daybook/internal/connector/sftp"
	"daybook.dev/daybook/internal/plan/connections"
)

const (
	sshPort = 22
	// A proxy's login is no flag, which other users of the machine could see.
	proxyUsernameVariable, proxyPasswordVariable = "DAYBOOK_PROXY_USERNAME", "DAYBOOK_PROXY_PASSWORD"
	proxyLoginAdvice                             = "set " + proxyUsernameVariable + " and " + proxyPasswordVariable
)

func hostkeyCommand(env Env) *cobra.Command {
	var defaultPort uint16
	var proxy string
	cmd := &cobra.Command{
		Use:   "hostkey HOST[:PORT]",
		Short: "Print an SFTP server's host keys, as lines for a Connection",
		Long:  "Ask a server for its host keys, from this machine and with no login, and print the lines to put under a Connection's spec.",
		Example: `  kubectl daybook hostkey sftp.partner.example
  kubectl daybook hostkey sftp.partner.example:2222`,
		Args: oneArgument("host"),
		RunE: func(cmd *cobra.Command, args []string) error {
			host, port, err := splitAddress(args[0], int(defaultPort))
			if err != nil {
				return err
			}
			if err := checkProxyFlag(proxy); err != nil {
				return err
			}
			dialer := egress.Through(proxy, env.Getenv(proxyUsernameVariable), env.Getenv(proxyPasswordVariable), proxyLoginAdvice)
			scan, err := sftp.ScanHost(cmd.Context(), dialer, host, port)
			if err != nil {
				return err
			}
			fmt.Fprint(env.Out, connectionLines(host, port, scan))
			fmt.Fprintln(env.Err, "Confirm the fingerprints with the server's owner before you apply this: whoever is between you and the server could have sent these keys.")
			return nil
		},
	}
	cmd.Flags().Uint16VarP(&defaultPort, "port", "p", sshPort, "the `PORT`, unless the argument has one")
	cmd.Flags().StringVar(&proxy, "proxy", "", "the `URL` of an HTTP or SOCKS5 proxy; for a login, "+proxyLoginAdvice)
	return cmd
}

func checkProxyFlag(proxy string) error {
	if strings.Contains(proxy, "@") {
		return errors.New("--proxy cannot hold a login: " + proxyLoginAdvice)
	}
	if _, err := connections.ParseProxyURL(proxy); err != nil && proxy != "" {
		return fmt.Errorf("--proxy: %w", err)
	}
	return nil
}

// splitAddress also takes sftp://user@host:port, as partners write it.
func splitAddress(address string, port int) (string, int, error) {
	if net.ParseIP(address) != nil {
		return address, port, nil
	}
	parsed, err := url.Parse("sftp://" + strings.TrimPrefix(address, "sftp://"))
	if err == nil && parsed.Port() != "" {
		port, err = strconv.Atoi(parsed.Port())
	}
	if err != nil || parsed.Hostname() == "" || port < 1 || port > 65535 || strings.HasPrefix(parsed.Path, "//") {
		// The argument may hold a password.
		return "", 0, fmt.Errorf("that is no address: write HOST or HOST:PORT, such as sftp.partner.example:%d", sshPort)
	}
	return parsed.Hostname(), port, nil
}

func connectionLines(host string, port int, scan sftp.Scan) string {
	lines := []string{"sftp:", "  host: " + strconv.Quote(host)}
	if port != sshPort {
		lines = append(lines, "  port: "+strconv.Itoa(port))
	}
	if scan.NeedsLegacyAlgorithms {
		lines = append(lines, "  legacyAlgorithms: true")
	}
	lines = append(lines, "  hostKeys:")
	for _, key := range scan.Keys {
		lines = append(lines, "    # "+ssh.FingerprintSHA256(key), "    - "+strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))))
	}
	return terminal.Indented(lines)
}
