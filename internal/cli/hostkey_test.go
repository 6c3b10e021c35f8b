package cli_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/servers"
)

var _ = It("hostkey says when a server needs legacyAlgorithms, and when it does not answer", func() {
	old, err := servers.StartSFTP(servers.SFTPOptions{Config: []string{"KexAlgorithms diffie-hellman-group14-sha1"}})
	Expect(err).NotTo(HaveOccurred())
	stop := sync.OnceFunc(old.Stop)
	defer stop()
	Expect(daybook("", "hostkey", old.Host, "-p", fmt.Sprint(old.Port)).succeeds()).To(And(ContainSubstring("legacyAlgorithms: true"), ContainSubstring(old.HostKeys[0])))
	stop()
	Expect(daybook("", "hostkey", "sftp://"+old.Address()).fails()).To(ContainSubstring("connecting to " + old.Address()))
})

var _ = It("hostkey goes through --proxy, with the login from the environment", func() {
	server, err := servers.StartSFTP(servers.SFTPOptions{})
	Expect(err).NotTo(HaveOccurred())
	defer server.Stop()
	// Nothing listens at the address that is asked for, so only the proxy can reach the server.
	const asked = "127.0.0.1:1"
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer GinkgoRecover()
		Expect(r.Host).To(Equal(asked))
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6aHVudGVyMg==" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		service, err := net.Dial("tcp", server.Address())
		Expect(err).NotTo(HaveOccurred())
		defer service.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		Expect(err).NotTo(HaveOccurred())
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, service) }()
		_, _ = io.Copy(service, client)
	}))
	defer proxy.Close()

	Expect(daybook("", "hostkey", asked, "--proxy", proxy.URL).fails()).To(ContainSubstring("DAYBOOK_PROXY_PASSWORD"))
	Expect(daybook("", "hostkey", asked, "--proxy", "http://me:hunter2@127.0.0.1:1").fails()).To(
		And(ContainSubstring("DAYBOOK_PROXY_PASSWORD"), Not(ContainSubstring("hunter2"))))
	GinkgoT().Setenv("DAYBOOK_PROXY_USERNAME", "me")
	GinkgoT().Setenv("DAYBOOK_PROXY_PASSWORD", "hunter2")
	Expect(daybook("", "hostkey", asked, "--proxy", proxy.URL).succeeds()).To(ContainSubstring(server.HostKeys[0]))
})
