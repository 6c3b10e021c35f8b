package azureblob_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/ambient"
	"daybook.dev/daybook/test/support/entra"
)

// Opening sends nothing, so these hosts are only text.
var _ = DescribeTable("A blob's URI", func(endpoint, host string) {
	Expect(open(at(endpoint), withKey).URI("/shop/sales")).To(Equal("abfss://lake@" + host + "/shop/sales"))
},
	Entry(nil, "", "acme.dfs.core.windows.net"),
	Entry(nil, "https://ACME.blob.core.usgovcloudapi.net:443/", "acme.dfs.core.usgovcloudapi.net"),
	Entry(nil, "https://acme.z12.blob.storage.azure.net", "acme.z12.dfs.storage.azure.net"),
	Entry(nil, "http://127.0.0.1:10000/acme", "acme.dfs.core.windows.net"),
)

var _ = Describe("A Secret", func() {
	DescribeTable("is refused, and not repeated", func(secret map[string]string, says string) {
		Expect(connect(at("http://127.0.0.1"), secret)).Error().To(And(failPermanently(says), Not(MatchError(ContainSubstring("planted")))))
	},
		Entry("with two logins", map[string]string{"accountKey": "planted0", "sasToken": "sv=1&sig=planted"}, "keep one"),
		Entry("with a connection string", map[string]string{"accountKey": "AccountName=acme;AccountKey=planted0"}, "the key alone"),
		Entry("with a whole URL", map[string]string{"sasToken": "https://acme.example/lake?sp=r&sv=1&sig=planted"}, "after the ?"),
		Entry("with a SAS that is cut short", map[string]string{"sasToken": "sv=planted"}, "sig="),
		Entry("with nothing", nil, "sasToken"),
	)

	DescribeTable("has its SAS sent whole, beside the request's own query", func(ctx SpecContext, token string) {
		var query atomic.Value
		store := open(at(serve(func(w http.ResponseWriter, r *http.Request) {
			query.Store(r.URL.Query().Get("sig") + " " + r.URL.Query().Get("prefix"))
			fmt.Fprint(w, listing("", ""))
		})), map[string]string{"sasToken": token})
		Expect(entriesOf(ctx, store, "a b")).To(BeEmpty())
		Expect(query.Load()).To(Equal(signature + " a b/"))
	}, Entry("escaped", withSAS["sasToken"]), Entry("or not", "sv=1&sig="+signature))

	DescribeTable("has its SAS in no error", func(ctx SpecContext, says string, handler http.HandlerFunc) {
		Expect(entriesOf(ctx, open(at(serve(handler)), withSAS), "")).Error().
			To(MatchError(And(ContainSubstring(says), Not(ContainSubstring("pL4nt3d")), Not(ContainSubstring("OfTheSAS")))))
	},
		Entry("of a dropped line", "EOF", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		Entry("of a code that repeats it", "[hidden]", func(w http.ResponseWriter, r *http.Request) { refusing(400, r.URL.RawQuery)(w, r) }),
		Entry("of a listing that repeats it", "[hidden]", func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, listing(blobXML("x/"+r.URL.Query().Get("sig"), ""), ""))
		}),
		Entry("of an answer that is no HTTP", "malformed", func(w http.ResponseWriter, r *http.Request) {
			if line, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprint(line, r.RequestURI, "\r\n\r\n")
				line.Close()
			}
		}),
	)

	It("follows no redirect", func(ctx SpecContext) {
		var asked atomic.Bool
		other := serve(func(http.ResponseWriter, *http.Request) { asked.Store(true) })
		store := open(at(serve(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other+r.RequestURI, http.StatusTemporaryRedirect)
		})), withSAS)
		Expect(store.Stat(ctx, "a")).Error().To(failPermanently("307"))
		Expect(asked.Load()).To(BeFalse())
	})
})

var _ = DescribeTable("A refusal", func(ctx SpecContext, status int, code string, want OmegaMatcher) {
	err := open(at(serve(refusing(status, code))), withSAS).Remove(ctx, "a.csv")
	Expect(err).To(And(want, MatchError(ContainSubstring("abfss://lake@acme.dfs.core.windows.net/a.csv"))))
},
	Entry(nil, 404, "ContainerNotFound", failPermanently("no such container")),
	Entry("of another server is no missing blob", 404, "", failPermanently("check endpoint")),
	Entry(nil, 403, "AuthenticationFailed", And(failPermanently("has not expired"), Not(MatchError(fs.ErrPermission)))),
	Entry(nil, 403, "AuthorizationPermissionMismatch", And(failPermanently("permissions of the SAS"), MatchError(fs.ErrPermission))),
	Entry(nil, 403, "AuthorizationFailure", failPermanently("network rules")),
	Entry(nil, 403, "KeyBasedAuthenticationNotPermitted", failPermanently("use workloadIdentity")),
	Entry(nil, 409, "BlobArchived", failPermanently("rehydrate")),
	Entry(nil, 409, "BlobImmutableDueToPolicy", failPermanently("locked")),
	Entry(nil, 407, "", failPermanently("proxy.login")),
	Entry(nil, 503, "ServerBusy", failTransiently("503 ServerBusy")),
)

var _ = Describe("The way to the store", func() {
	It("is refused at once with an unknown certificate, or with no TLS", func(ctx SpecContext) {
		server := httptest.NewTLSServer(http.NotFoundHandler())
		DeferCleanup(server.Close)
		Expect(open(at(server.URL), withKey).Stat(ctx, "a")).Error().To(failPermanently("set caBundle"))
		plain := strings.Replace(serve(http.NotFound), "http:", "https:", 1)
		Expect(open(at(plain), withKey).Stat(ctx, "a")).Error().To(failPermanently("does not speak TLS"))
	})

	It("leads through the proxy", func(ctx SpecContext) {
		spec := at(serve(http.NotFound))
		spec.Proxy = &v1alpha1.Proxy{URL: serve(refusing(http.StatusTeapot, "TheProxy"))}
		Expect(open(spec, withKey).Stat(ctx, "a")).Error().To(MatchError(ContainSubstring("TheProxy")))
	})
})

var _ = Describe("workloadIdentity", func() {
	var tenant *entra.Tenant
	identityAt := func(endpoint string) v1alpha1.ConnectionSpec {
		spec := at(endpoint)
		spec.AzureBlob.WorkloadIdentity, spec.CABundle = true, tenant.CABundle
		return spec
	}
	trusted := func(handler http.HandlerFunc) v1alpha1.ConnectionSpec {
		endpoint := serve(handler)
		GinkgoT().Setenv(ambient.AzureEndpointVariable, endpoint)
		return identityAt(endpoint)
	}
	BeforeEach(func() { tenant = entra.Start() })

	It("is not even fetched for a host that only the Connection names", func() {
		Expect(connect(identityAt(serve(http.NotFound)), nil)).Error().To(failPermanently("only to Azure's Blob service"))
		byAccount := identityAt("")
		byAccount.AzureBlob.Account = "127.0.0.1/"
		Expect(connect(byAccount, nil)).Error().To(failPermanently("only to Azure's Blob service"))
		Expect(tenant.Asked.Load()).To(BeZero())
	})

	It("needs each of the webhook's variables, and looks nowhere else", func() {
		for _, name := range []string{"AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_AUTHORITY_HOST", "AZURE_FEDERATED_TOKEN_FILE"} {
			GinkgoT().Setenv(name, "")
			Expect(connect(trusted(http.NotFound), nil)).Error().To(failPermanently("was given no " + name))
		}
	})

	It("keeps a token, and replaces a refused one by the pod's newest", func(ctx SpecContext) {
		var last, revoked atomic.Value
		store := open(trusted(func(w http.ResponseWriter, r *http.Request) {
			last.Store(r.Header.Get("Authorization"))
			if last.Load() == revoked.Load() {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}), nil)
		Expect(store.Stat(ctx, "a")).Error().To(Succeed())
		Expect(store.Stat(ctx, "a")).Error().To(Succeed())
		Expect(last.Load()).To(HavePrefix("Bearer ey"))
		Expect(tenant.Asked.Load()).To(BeEquivalentTo(1))
		revoked.Store(last.Load())
		tenant.Rotate()
		Expect(store.Stat(ctx, "a")).Error().To(Succeed())
		Expect(tenant.Asked.Load()).To(BeEquivalentTo(2))
	})

	It("gives Entra's reason for a refusal, without the pod's token", func(ctx SpecContext) {
		Expect(os.WriteFile(tenant.TokenFile, []byte("of-another-account"), 0o600)).To(Succeed())
		Expect(open(trusted(http.NotFound), nil).Stat(ctx, "a")).Error().
			To(And(failPermanently("AADSTS700213: no match for [hidden]"), failPermanently("federated credential")))
		Expect(tenant.Asked.Load()).To(BeEquivalentTo(1))
	})

	It("hides a token that the store repeats", func(ctx SpecContext) {
		store := open(trusted(func(w http.ResponseWriter, r *http.Request) { refusing(400, r.Header.Get("Authorization"))(w, r) }), nil)
		Expect(store.Stat(ctx, "a")).Error().To(MatchError(HaveSuffix("400 Bearer [hidden]")))
	})

	It("does not take a missing token for a missing blob", func(ctx SpecContext) {
		Expect(os.Remove(tenant.TokenFile)).To(Succeed())
		Expect(open(trusted(http.NotFound), nil).Remove(ctx, "a")).To(failPermanently("reading the pod's token"))
	})
})
