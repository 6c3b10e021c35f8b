package ftps_test

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/ftps"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/manager/certificate"
	"daybook.dev/daybook/test/support/contract"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

type quirks = servers.FTPSQuirks

// answering gives each verb a fixed reply.
func answering(replies map[string]string) quirks {
	return quirks{Answer: func(verb, _ string) string { return replies[verb] }}
}

// altering changes the transfers of one verb.
func altering(wanted string, alter func([]byte) []byte, reply string) quirks {
	return quirks{Transfer: func(verb string, content []byte) ([]byte, string) {
		if verb != wanted {
			return content, ""
		}
		return alter(content), reply
	}}
}

// noTickets leaves a client no way to reuse its TLS session, which is still required.
func noTickets(c *tls.Config) { c.SessionTicketsDisabled = true }

func whole(content []byte) []byte { return content }
func half(content []byte) []byte  { return content[:len(content)/2] }

func failsForGood(text string) types.GomegaMatcher {
	return And(MatchError(ContainSubstring(text)), Satisfy(fault.IsPermanent))
}

func failsForNow(text string) types.GomegaMatcher {
	return And(MatchError(ContainSubstring(text)), Not(Satisfy(fault.IsPermanent)))
}

var _ = Describe("FTPS, against a stand-in,", func() {
	var (
		server *servers.FTPSStandIn
		config ftps.Config
		s      contract.Subject
	)
	start := func(q quirks) {
		server = specs.Must(servers.StartFTPSStandIn(q))
		DeferCleanup(server.Stop)
		config = ftps.ConfigOf(server.Connection(), connector.Access{Secret: server.Secret()})
	}
	open := func() {
		s = contract.InFolder(specs.Must(ftps.Open(context.Background(), config)), server.Dir)
		DeferCleanup(s.Close)
		s.Put("a.csv", []byte("1,2\n3,4\n"))
	}
	connect := func(q quirks) {
		start(q)
		open()
	}
	read := func(ctx context.Context) ([]byte, error) { return s.Read(ctx, s.Entries(ctx, "", "")["a.csv"]) }
	list := func(ctx context.Context, folder string) error {
		return s.List(ctx, folder, "", func(connector.Entry) error { return nil })
	}
	stored := func() (names []string) {
		for _, entry := range specs.Must(os.ReadDir(server.Dir)) {
			names = append(names, entry.Name())
		}
		return names
	}

	Describe("logging in,", func() {
		DescribeTable("sends nothing but AUTH TLS before the server is trusted", func(ctx SpecContext, reply string, change func(), want types.GomegaMatcher) {
			start(answering(map[string]string{"AUTH": reply}))
			config.HandshakeTimeout = time.Second
			change()
			Expect(ftps.Open(ctx, config)).Error().To(want)
			Expect(server.Commands()).NotTo(ContainElement(Or(ContainSubstring("USER"), ContainSubstring(server.Password))))
		},
			Entry("no TLS", "502 What?", func() {}, failsForGood("does not offer TLS")),
			Entry("a plea for the login", "331 Password first", func() {}, failsForNow("does not fit")),
			Entry("a yes, and then plain text", "200 Logged in", func() {}, HaveOccurred()),
			Entry("silence", servers.FTPStall, func() {}, failsForNow("no FTPS session after 1s")),
			Entry("another CA", "", func() { config.CABundle = "" }, failsForGood("set spec.caBundle")),
			Entry("another name", "", func() { config.Host = "localhost" }, failsForGood("set ftps.host")),
			Entry("the wrong mode", "", func() { config.TLS = v1alpha1.FTPSImplicit }, failsForGood("ftps.tls")),
			Entry("half a certificate", "", func() { config.Certificate = server.CABundle }, failsForGood("tls.key")),
			Entry("a line break", "", func() { config.Username += "\r\nNOOP" }, failsForGood("line break")),
		)

		It("takes no unencrypted text for a reply", func(ctx SpecContext) {
			connect(answering(map[string]string{"AUTH": "234 Go on\r\n230 Welcome"}))
			Expect(read(ctx)).To(HaveLen(8))
		})

		DescribeTable("says what the server refuses", func(ctx SpecContext, verb, reply string, want types.GomegaMatcher) {
			start(answering(map[string]string{verb: reply}))
			Expect(ftps.Open(ctx, config)).Error().To(want)
		},
			Entry(nil, "PROT", "536 Only C", failsForGood("will not encrypt files")),
			Entry(nil, "TYPE", "504 Only text", failsForGood("Only text")),
			Entry(nil, "PASS", "530 Sorry, the maximum number of clients is connected", failsForNow("maxConnections")),
			Entry(nil, "PWD", `257 "'BANK.'" is the prefix`, failsForGood("begin with /")),
		)

		It("shows its certificate to a server that asks for another issuer's", func(ctx SpecContext) {
			issuers := x509.NewCertPool()
			issuers.AddCert(&x509.Certificate{RawSubject: []byte("another")})
			start(quirks{TLS: func(c *tls.Config) { c.ClientAuth, c.ClientCAs = tls.RequireAnyClientCert, issuers }})
			public, key, err := certificate.Issue([]string{"client"}, time.Now())
			Expect(err).NotTo(HaveOccurred())
			config.Certificate, config.Key = string(public), string(key)
			open()
			Expect(read(ctx)).To(HaveLen(8))
		})

		It("says that a certificate with only a common name must be made anew", func(ctx SpecContext) {
			start(quirks{TLS: func(c *tls.Config) {
				key := c.Certificates[0].PrivateKey.(crypto.Signer)
				bare := &x509.Certificate{Subject: pkix.Name{CommonName: "localhost"}, NotAfter: time.Now().Add(time.Hour)}
				c.Certificates = []tls.Certificate{{PrivateKey: key, Certificate: [][]byte{specs.Must(x509.CreateCertificate(rand.Reader, bare, bare, key.Public(), key))}}}
			}})
			config.Host = "localhost"
			Expect(ftps.Open(ctx, config)).Error().To(failsForGood("have it issued again"))
		})

		It("hides a password that the server repeats", func(ctx SpecContext) {
			start(quirks{})
			config.Password = "hunter2"
			Expect(ftps.Open(ctx, config)).Error().To(failsForGood("refused the login (the server answered 530 The password is not [hidden])"))
		})

		DescribeTable("keeps to a number of logins", func(ctx SpecContext, set int32, allowed int64, most int) {
			var logins atomic.Int64
			start(quirks{Answer: func(verb, _ string) string {
				if verb == "PASS" && logins.Add(1) > allowed {
					return "530 Login incorrect"
				}
				return ""
			}})
			config.MaxConnections = set
			open()
			file := s.Entries(ctx, "", "")["a.csv"]
			var group errgroup.Group
			for range 20 {
				group.Go(func() error {
					return s.Download(ctx, file, contract.OnWrite(func() { time.Sleep(10 * time.Millisecond) }))
				})
			}
			Expect(group.Wait()).To(Succeed())
			Expect(logins.Load()).To(BeEquivalentTo(most))
		}, Entry("that is set", int32(2), int64(9), 2), Entry("that the server allows", int32(0), int64(1), 4))

		It("comes back after the server has dropped an idle session", func(ctx SpecContext) {
			var dropped atomic.Bool
			connect(quirks{Answer: func(verb, _ string) string {
				if verb == "CWD" && !dropped.Swap(true) {
					return "421 Timeout"
				}
				return ""
			}})
			Expect(read(ctx)).To(HaveLen(8))
		})

		It("gives up on a silent server, and at once when it is cancelled", func(ctx SpecContext) {
			start(answering(map[string]string{"CWD": servers.FTPStall}))
			open()
			short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
			defer cancel()
			Expect(list(short, "")).To(MatchError(context.DeadlineExceeded))
			config.StallTimeout = time.Second
			open()
			Expect(list(ctx, "")).To(failsForNow("has not answered for 1s"))
		}, SpecTimeout(30*time.Second))

		It("ignores the address in the answer to PASV", func(ctx SpecContext) {
			connect(answering(map[string]string{"EPSV": "500 What?"}))
			Expect(read(ctx)).To(HaveLen(8))
			Expect(server.Commands()).To(ContainElement("PASV"))
		})
	})

	Describe("listing,", func() {
		// byLIST is a server with no MLSD, whose LIST takes no option.
		byLIST := func(text string, replies map[string]string) quirks {
			q := altering("LIST", func([]byte) []byte { return []byte(text) }, "")
			q.Answer = func(verb, argument string) string {
				if verb == "FEAT" || verb == "LIST" && argument != "" {
					return "500 What?"
				}
				return replies[verb]
			}
			return q
		}
		const line = "-rw-r--r-- 1 a b 8 Jan  2 2020  a.csv\r\n"

		It("asks for the time to the second, and tells padding from a name", func(ctx SpecContext) {
			connect(byLIST(line+strings.Replace(line, "a.csv", "b.csv", 1), nil))
			s.Put(" b.csv", nil)
			then := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
			Expect(os.Chtimes(filepath.Join(server.Dir, "a.csv"), then, then)).To(Succeed())
			Expect(s.Entries(ctx, "", "")).To(And(HaveKey(" b.csv"), HaveKeyWithValue("a.csv", connector.Entry{Path: "a.csv", Size: 8, ModTime: then})))
		})

		It("gives no time where the server has only minutes, and still reads", func(ctx SpecContext) {
			connect(byLIST(line, map[string]string{"MDTM": "502 What?", "SIZE": "502 What?"}))
			Expect(s.Entries(ctx, "", "")["a.csv"].ModTime.Unix()).To(BeZero())
			Expect(read(ctx)).To(HaveLen(8))
		})

		DescribeTable("fails", func(ctx SpecContext, q quirks, want types.GomegaMatcher) {
			connect(q)
			Expect(list(ctx, "")).To(And(want, Not(MatchError(fs.ErrNotExist))))
		},
			Entry("at a line of LIST that it cannot read", byLIST(line+"B.CSV;1 2/4 2-JAN-2020\r\n", nil), failsForGood("B.CSV;1")),
			Entry("at one of MLSD", altering("MLSD", func(b []byte) []byte { return append(b, "b.csv\r\n"...) }, ""), failsForGood(`"b.csv"`)),
			Entry("at a name from elsewhere", altering("MLSD", func([]byte) []byte { return []byte("type=file; ../b\r\n") }, ""), failsForGood("../b")),
			Entry("if it is cut", altering("MLSD", half, "426 Aborted"), failsForNow("426")),
			Entry("if it is never confirmed", altering("MLSD", whole, servers.FTPHangUp), failsForNow("lost")),
			Entry("if a time is not to be had just now", byLIST(strings.Replace(line, "  a", " a", 1), map[string]string{"MDTM": "450 Busy"}), failsForNow("Busy")),
			Entry("if its TLS session cannot be reused", quirks{TLS: noTickets}, failsForGood("session tickets")),
			Entry("or if that may be why", quirks{TLS: noTickets, Answer: answering(map[string]string{"MLSD": "425 No"}).Answer}, failsForNow("session tickets")),
			Entry("if the folder is refused", answering(map[string]string{"CWD": "550 No"}), MatchError(fs.ErrPermission)),
		)

		It("sees a cut that the server does not, at the end of a line", func(ctx SpecContext) {
			var listings atomic.Int64
			q := altering("MLSD", func(content []byte) []byte {
				if listings.Add(1) == 1 {
					return content[:bytes.IndexByte(content, '\n')+1]
				}
				return content
			}, "")
			q.Unsealed = true
			connect(q)
			Expect(list(ctx, "")).To(failsForNow("cut short"))
			Expect(read(ctx)).To(HaveLen(8))
		})
	})

	Describe("reading,", func() {
		DescribeTable("takes no part for the whole", func(ctx SpecContext, q quirks, text string) {
			connect(q)
			Expect(read(ctx)).Error().To(failsForNow(text))
		},
			Entry(nil, altering("RETR", half, ""), "sent 4 of its 8 bytes"),
			Entry(nil, altering("RETR", whole, "551 Disk error"), "Disk error"),
			Entry(nil, altering("RETR", whole, servers.FTPHangUp), "lost"),
		)

		DescribeTable("takes a file that goes once it is read only if it is whole", func(ctx SpecContext, alter func([]byte) []byte, want types.GomegaMatcher) {
			connect(altering("RETR", func(content []byte) []byte {
				_ = os.Remove(filepath.Join(server.Dir, "a.csv"))
				return alter(content)
			}, ""))
			_, err := read(ctx)
			Expect(err).To(want)
		}, Entry("whole", whole, Succeed()), Entry("half", half, MatchError(connector.ErrChanged)))

		It("is not misled by an MDTM in another zone", func(ctx SpecContext) {
			connect(answering(map[string]string{"MDTM": "213 20200102030405"}))
			Expect(read(ctx)).To(HaveLen(8))
		})

		It("sends no line break in a name", func(ctx SpecContext) {
			connect(quirks{})
			for _, name := range []string{"x\r\nNOOP", "x\nNOOP", "x\rNOOP", "x\x00NOOP"} {
				_, errStat := s.Stat(ctx, name)
				_, errRead := s.Read(ctx, connector.Entry{Path: name})
				Expect([]error{errStat, errRead, list(ctx, name), s.Remove(ctx, name), s.Deliver(ctx, contract.Delivery(name, nil))}).
					To(HaveEach(failsForGood("line break")))
			}
			Expect(server.Commands()).NotTo(ContainElement(ContainSubstring("NOOP")))
		})
	})

	Describe("delivering,", func() {
		var gate *connector.Gate
		deliver := func(ctx context.Context, content string) error {
			d := contract.Delivery("a.csv", []byte(content))
			gate = &connector.Gate{Before: func() error { return nil }}
			d.Gate = gate
			return s.Deliver(ctx, d)
		}

		DescribeTable("keeps the old file", func(ctx SpecContext, q quirks, want types.GomegaMatcher, isRefused bool) {
			connect(q)
			Expect(deliver(ctx, "new rows")).To(want)
			Expect(s.Get("a.csv")).To(BeEquivalentTo("1,2\n3,4\n"))
			Expect(gate.Close()).To(Equal(isRefused))
		},
			Entry("if the server keeps only half", altering("STOR", half, ""), failsForNow("holds 4 of the 8 bytes"), false),
			Entry("if its disk is full", altering("STOR", whole, "552 Quota"), failsForNow("Quota"), false),
			Entry("if it never confirms", altering("STOR", whole, servers.FTPHangUp), failsForNow("lost"), false),
			Entry("if it refuses the upload", answering(map[string]string{"STOR": "553 No"}), failsForGood("directWrite"), false),
			Entry("if it cannot rename", answering(map[string]string{"RNFR": "502 What?"}), failsForGood("directWrite"), true),
			Entry("and does not know, if it hangs up at the rename", answering(map[string]string{"RNTO": servers.FTPHangUp}), failsForNow("lost"), false),
		)

		It("puts the old file back if the new one cannot have its name", func(ctx SpecContext) {
			var renames atomic.Int64
			connect(quirks{Answer: func(verb, _ string) string {
				if verb == "RNTO" && renames.Add(1) == 3 {
					return "450 Busy"
				}
				return ""
			}})
			Expect(deliver(ctx, "new")).To(failsForNow("Busy"))
			Expect(stored()).To(ConsistOf("a.csv"))
			Expect(s.Get("a.csv")).To(HaveLen(8))
		})

		It("stops for good if the hidden file is collected", func(ctx SpecContext) {
			connect(altering("STOR", func(content []byte) []byte {
				_ = os.Remove(filepath.Join(server.Dir, connector.Delivery{Path: "a.csv", Token: "run-1"}.HiddenPath()))
				return content
			}, ""))
			Expect(deliver(ctx, "new")).To(failsForGood("collected"))
			Expect(gate.Close()).To(BeFalse())
		})

		DescribeTable("never sends again a direct upload that the server has confirmed", func(ctx SpecContext, size string, want types.GomegaMatcher, left int) {
			start(answering(map[string]string{"SIZE": size}))
			config.DirectWrite = true
			open()
			Expect(deliver(ctx, "new")).To(want)
			Expect(stored()).To(HaveLen(left))
			Expect(gate.Close()).To(BeFalse(), "its owner may have a copy")
		},
			Entry("if it has grown, as by encryption", "213 500", Succeed(), 1),
			Entry("if it is being processed", "450 Busy", Succeed(), 1),
			Entry("if the server then hangs up", servers.FTPHangUp, Succeed(), 1),
			Entry("if it looks cut", "213 2", failsForGood("holds 2 of its 3 bytes"), 0),
		)

		It("writes directly to a drop box, and takes back what its gate stops", func(ctx SpecContext) {
			start(answering(map[string]string{"RNFR": "550 No", "CWD": "550 No", "SIZE": "550 No"}))
			config.DirectWrite = true
			open()
			for _, content := range []string{"", "new"} {
				Expect(deliver(ctx, content)).To(Succeed())
				Expect(s.Get("a.csv")).To(BeEquivalentTo(content))
			}
			for _, size := range []int{0, 100 << 10} {
				d := contract.Delivery("b.csv", contract.Noise(size))
				d.Gate = &connector.Gate{Before: func() error { return errors.New("stopped") }}
				Expect(s.Deliver(ctx, d)).To(MatchError(ContainSubstring("stopped")))
				Expect(stored()).To(ConsistOf("a.csv"))
			}
		})
	})
})
