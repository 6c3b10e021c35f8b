package azureblob_test

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/azureblob"
	"daybook.dev/daybook/internal/fault"
)

// These specs use stand-ins, for the answers that Azurite never gives. Those against Azurite are in test/interop.
func TestAzureBlob(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Azure Blob")
}

const signature = "pL4nt3d+s1gn/tur3OfTheSAS0123456789abcdefgh="

var (
	withKey = map[string]string{"accountKey": base64.StdEncoding.EncodeToString([]byte("the account's planted key"))}
	withSAS = map[string]string{"sasToken": "?sv=2024-11-04&sp=rl&sig=" + url.QueryEscape(signature)}
)

func serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	DeferCleanup(server.Close)
	return server.URL
}

func at(endpoint string) v1alpha1.ConnectionSpec {
	return v1alpha1.ConnectionSpec{AzureBlob: &v1alpha1.AzureBlobConnection{Account: "acme", Container: "lake", Endpoint: endpoint}}
}

func connect(spec v1alpha1.ConnectionSpec, secret map[string]string) (*azureblob.Store, error) {
	return azureblob.Connect(context.Background(), spec, connector.Access{Secret: secret})
}

func open(spec v1alpha1.ConnectionSpec, secret map[string]string) *azureblob.Store {
	GinkgoHelper()
	store, err := connect(spec, secret)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(store.Close)
	return store
}

func refusing(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Ms-Error-Code", code)
		w.WriteHeader(status)
	}
}

func failPermanently(text string) OmegaMatcher {
	return And(MatchError(ContainSubstring(text)), Satisfy(fault.IsPermanent))
}

func failTransiently(text string) OmegaMatcher {
	return And(MatchError(ContainSubstring(text)), Not(Satisfy(fault.IsPermanent)))
}
