//go:build interop

package interop_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/ftps"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/manager/certificate"
	"daybook.dev/daybook/test/support/contract"
	"daybook.dev/daybook/test/support/proxied"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("vsftpd", func() {
	var server *servers.FTPS
	start := func(options servers.VsftpdOptions) {
		server = specs.Must(servers.StartVsftpd(options))
		DeferCleanup(server.Stop)
	}
	connect := func(spec v1alpha1.ConnectionSpec, secret map[string]string) (*ftps.Store, error) {
		return ftps.Connect(context.Background(), spec, connector.Access{Secret: secret})
	}
	subject := func(options servers.VsftpdOptions) contract.Subject {
		start(options)
		return contract.InFolder(specs.Must(connect(server.Connection(), server.Secret())), server.Dir)
	}
	open := func(options servers.VsftpdOptions) contract.Subject {
		s := subject(options)
		DeferCleanup(s.Close)
		return s
	}
	roundTrip := func(ctx context.Context, store *ftps.Store) {
		GinkgoHelper()
		defer store.Close()
		s, content := contract.InFolder(store, server.Dir), contract.Noise(600_000)
		Expect(s.Deliver(ctx, contract.Delivery("a", content))).To(Succeed())
		Expect(s.Read(ctx, s.Entries(ctx, "", "")["a"])).To(Equal(content))
	}

	for _, mode := range []v1alpha1.FTPSMode{v1alpha1.FTPSExplicit, v1alpha1.FTPSImplicit} {
		for _, version := range []string{"TLSv1.2", "TLSv1.3"} {
			Describe(fmt.Sprint("with ", mode, " ", version), func() {
				options := servers.VsftpdOptions{TLS: mode, OnlyTLS12: version == "TLSv1.2"}
				contract.Store(func() contract.Subject { return subject(options) })
				contract.FileSystem(func() contract.Subject { return subject(options) })

				It("takes a client certificate, and reuses its session", func(ctx SpecContext) {
					options := options
					options.Config = []string{"require_cert=YES"}
					start(options)
					secret := server.Secret()
					Expect(connect(server.Connection(), secret)).Error().To(HaveOccurred())
					public, key, err := certificate.Issue([]string{"client"}, time.Now())
					Expect(err).NotTo(HaveOccurred())
					secret["tls.crt"], secret["tls.key"] = string(public), string(key)
					roundTrip(ctx, specs.Must(connect(server.Connection(), secret)))
					Expect(server.Log()).To(MatchRegexp("SSL version: " + version + ", SSL cipher: [^,]+, reused, CERT PRESENTED"))
				})
			})
		}
	}

	It("is sent no login if it has no TLS, and refuses a wrong one for good", func() {
		start(servers.VsftpdOptions{Config: []string{"ssl_enable=NO"}})
		Expect(connect(server.Connection(), server.Secret())).Error().To(MatchError(ContainSubstring("does not offer TLS")))
		Expect(server.Log()).To(And(ContainSubstring("AUTH TLS"), Not(ContainSubstring(`"USER`)), Not(ContainSubstring(`"PASS`))))
		start(servers.VsftpdOptions{})
		Expect(connect(server.Connection(), map[string]string{"username": server.Username, "password": "wrong"})).Error().
			To(And(MatchError(ContainSubstring("refused the login")), Satisfy(fault.IsPermanent)))
	})

	It("is reached at its own address, whatever PASV says", func(ctx SpecContext) {
		start(servers.VsftpdOptions{Config: []string{"cmds_denied=EPSV", "pasv_address=127.0.0.2"}})
		roundTrip(ctx, specs.Must(connect(server.Connection(), server.Secret())))
		Expect(server.Log()).To(ContainSubstring("(127,0,0,2,"))
	})

	It("tells a missing folder from an empty one and from a refused one", func(ctx SpecContext) {
		s := open(servers.VsftpdOptions{Unprivileged: true})
		for name, mode := range map[string]fs.FileMode{"empty": 0o755, "shut": 0, "unlisted": 0o111} {
			Expect(os.Mkdir(filepath.Join(s.Dir, name), mode)).To(Succeed())
		}
		list := func(folder string) error { return s.List(ctx, folder, "", func(connector.Entry) error { return nil }) }
		Expect(s.Entries(ctx, "empty", "")).To(BeEmpty())
		Expect([]error{list("missing"), list("empty/a/b"), list("e*")}).To(HaveEach(MatchError(fs.ErrNotExist)))
		Expect([]error{list("shut"), list("shut/in"), list("unlisted"), list("unlisted/in")}).
			To(HaveEach(And(MatchError(fs.ErrPermission), Not(MatchError(fs.ErrNotExist)), Satisfy(fault.IsPermanent))))
	})

	It("takes no name for a pattern, an option or a time", func(ctx SpecContext) {
		s := open(servers.VsftpdOptions{})
		names := []string{"-l", " a ", "*", "{a,b}?", "~", "20200102030405 a", "a", "a -> b"}
		for _, name := range names {
			s.Put(name+"/"+name, []byte(name))
		}
		for _, name := range names {
			entries := s.Entries(ctx, name, "")
			Expect(entries).To(HaveLen(1))
			Expect(s.Read(ctx, entries[name+"/"+name])).To(BeEquivalentTo(name))
		}
		s.Put("a/b\nc.csv", nil)
		Expect(s.List(ctx, "a", "", nil)).To(MatchError(ContainSubstring("line break")))
	})

	It("serves many readers with the few logins that it allows, also after dropping them", func(ctx SpecContext) {
		s := open(servers.VsftpdOptions{Config: []string{"idle_session_timeout=1", "max_per_ip=2"}})
		for i := range 200 {
			s.Put(fmt.Sprint(i), nil)
		}
		Expect(s.Entries(ctx, "", "")).To(HaveLen(200))
		Expect(strings.Contains(server.Log(), "too many")).To(BeTrue(), "it has refused a login")
		logins := strings.Count(server.Log(), "OK LOGIN")
		time.Sleep(3 * time.Second)
		Expect(s.Entries(ctx, "", "")).To(HaveLen(200))
		Expect(strings.Count(server.Log(), "OK LOGIN")).To(BeNumerically(">", logins))
	})

	DescribeTable("is reached, with its data, through", func(ctx SpecContext, host string, startProxy func() (*servers.Proxy, error)) {
		start(servers.VsftpdOptions{Config: []string{"cmds_denied=EPSV"}})
		proxy := specs.Must(startProxy())
		DeferCleanup(proxy.Stop)
		spec, secret := server.Connection(), server.Secret()
		spec.FTPS.Host, spec.Proxy = host, &v1alpha1.Proxy{URL: proxy.URL}
		Expect(connect(spec, secret)).Error().To(And(MatchError(ContainSubstring("set proxy.login")), Satisfy(fault.IsPermanent)))
		spec.Proxy.Login, secret["proxyUsername"], secret["proxyPassword"] = true, proxied.Username, proxied.Password
		roundTrip(ctx, specs.Must(connect(spec, secret)))
		Eventually(func() int { return strings.Count(proxy.Log(), host+":") }, "10s").Should(BeNumerically(">=", 4), "a login and three transfers")
	},
		Entry("Squid", servers.ProxiedHost, func() (*servers.Proxy, error) { return servers.StartSquid(proxied.Username, proxied.Password) }),
		Entry("MicroSocks", "127.0.0.1", func() (*servers.Proxy, error) { return servers.StartMicroSocks(proxied.Username, proxied.Password) }),
	)

	Describe("under -f", func() {
		var files contract.Subject
		var tables string
		then := time.Now().Add(-time.Hour).Truncate(time.Minute)
		put := func(content string, at time.Time) {
			files.Put("in/città 1.csv", []byte(content))
			Expect(os.Chtimes(filepath.Join(server.Dir, "in/città 1.csv"), at, at)).To(Succeed())
		}
		run := func(ctx context.Context, object, ifExists string, directWrite bool) (string, int) {
			manifests := fmt.Sprintf(ftpsFeeds, server.Host, server.Port, directWrite, server.CABundle, server.Username, server.Password, ifExists)
			var out strings.Builder
			code := cli.Main(ctx, []string{"run", "-f", "-", "--volume", "daybook-tables=" + tables, object},
				cli.Env{In: strings.NewReader(manifests), Out: &out, Err: &out, Now: time.Now, Getenv: os.Getenv})
			return out.String(), code
		}
		succeeds := func(out string, code int) string {
			GinkgoHelper()
			Expect(code).To(BeZero(), out)
			return out
		}
		BeforeEach(func() {
			start(servers.VsftpdOptions{})
			files, tables = contract.InFolder(nil, server.Dir), GinkgoT().TempDir()
			files.Put("out/sales.csv", []byte("theirs\n"))
		})

		It("reads a file again only if it has changed, be it within the minute and at the same size", func(ctx SpecContext) {
			put("n\n1\n", then)
			succeeds(run(ctx, "datasource/sales", "Overwrite", false))
			succeeds(run(ctx, "datasource/sales", "Overwrite", false))
			Expect(strings.Count(server.Log(), `"RETR `)).To(Equal(1))
			put("n\n2\n", then.Add(time.Second))
			succeeds(run(ctx, "datasource/sales", "Overwrite", false))
			succeeds(run(ctx, "output/back", "Overwrite", false))
			Expect(files.Get("out/sales.csv")).To(BeEquivalentTo("n\n2\n"))
			Expect(os.ReadDir(filepath.Join(server.Dir, "out"))).To(HaveExactElements(HaveField("Name()", "sales.csv"), HaveField("Name()", "sales.csv.done")))
		})

		It("leaves another file alone under Fail and Skip, and knows its own", func(ctx SpecContext) {
			put("n\n1\n", then)
			succeeds(run(ctx, "datasource/sales", "Fail", false))
			out, code := run(ctx, "output/back", "Fail", false)
			Expect(code).To(Equal(1))
			Expect(out).To(ContainSubstring("already there, and spec.file.ifExists is Fail"))
			Expect(succeeds(run(ctx, "output/back", "Skip", false))).To(ContainSubstring("ifExists is Skip"))
			Expect(files.Get("out/sales.csv")).To(BeEquivalentTo("theirs\n"))
			files.Put("out/sales.csv", []byte("n\n1\n"))
			Expect(succeeds(run(ctx, "output/back", "Fail", false))).To(ContainSubstring("with the same bytes"))
		})

		It("finishes a direct upload that broke off after a TLS record, at the end of a line", func(ctx SpecContext) {
			rows := "n\n" + strings.Repeat("1\n", 20_000)
			put(rows, then)
			files.Put("out/sales.csv", []byte(rows[:16<<10]))
			succeeds(run(ctx, "datasource/sales", "Skip", true))
			succeeds(run(ctx, "output/back", "Skip", true))
			Expect(files.Get("out/sales.csv")).To(HaveLen(len(rows)))
		})
	})
})

const ftpsFeeds = `
apiVersion: daybook.dev/v1alpha1
kind: Connection
metadata: {name: bank}
spec: {ftps: {host: %s, port: %d, directWrite: %t}, caBundle: %q, secretRef: {name: login}}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {username: %q, password: %q}
---
apiVersion: daybook.dev/v1alpha1
kind: Datasource
metadata: {name: sales}
spec: {files: {connectionRef: {name: bank}, folder: in, pattern: "*.csv"}}
---
apiVersion: daybook.dev/v1alpha1
kind: Output
metadata: {name: back}
spec:
  from: [{name: sales}]
  query: SELECT n FROM sales
  file: {connectionRef: {name: bank}, folder: out, name: sales.csv, markerSuffix: .done, ifExists: %s}
`
