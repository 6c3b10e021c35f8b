// Package entra stands in for Microsoft Entra's exchange of a pod's token, and for the webhook that gives a pod one.
package entra

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/plan/ambient"
)

const (
	tenantID = "11111111-1111-1111-1111-111111111111"
	clientID = "22222222-2222-2222-2222-222222222222"
)

// Tenant lasts for one spec.
type Tenant struct {
	URL, CABundle string
	// TokenFile is the pod's. Only what Rotate last wrote there is accepted.
	TokenFile string
	// Asked counts the requests.
	Asked    atomic.Int32
	accepted atomic.Pointer[string]
}

// Start gives this process the variables of a pod with a workload identity. It trusts no endpoint but Azure's.
func Start() *Tenant {
	t := &Tenant{TokenFile: filepath.Join(GinkgoT().TempDir(), "token")}
	t.Rotate()
	server := httptest.NewTLSServer(http.HandlerFunc(t.exchange))
	DeferCleanup(server.Close)
	t.URL, t.CABundle = server.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for name, value := range map[string]string{
		"AZURE_AUTHORITY_HOST": server.URL + "/", "AZURE_TENANT_ID": tenantID, "AZURE_CLIENT_ID": clientID,
		"AZURE_FEDERATED_TOKEN_FILE": t.TokenFile, ambient.AzureEndpointVariable: "",
	} {
		GinkgoT().Setenv(name, value)
	}
	return t
}

// Rotate replaces the pod's token, as a kubelet does.
func (t *Tenant) Rotate() {
	t.accepted.Store(new(rand.Text()))
	Expect(os.WriteFile(t.TokenFile, []byte(*t.accepted.Load()), 0o600)).To(Succeed())
}

func (t *Tenant) exchange(w http.ResponseWriter, r *http.Request) {
	t.Asked.Add(1)
	want := url.Values{
		"grant_type": {"client_credentials"}, "scope": {"https://storage.azure.com/.default"}, "client_id": {clientID},
		"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"}, "client_assertion": {*t.accepted.Load()},
	}
	w.Header().Set("Content-Type", "application/json")
	if r.ParseForm() != nil || r.URL.Path != "/"+tenantID+"/oauth2/v2.0/token" || r.PostForm.Encode() != want.Encode() {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":"AADSTS700213: no match for %s"}`, r.PostForm.Get("client_assertion"))
		return
	}
	now, encode := time.Now().Unix(), base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"aud":"https://storage.azure.com","iss":"https://sts.windows.net/%s/","iat":%d,"nbf":%[2]d,"exp":%d}`, tenantID, now, now+3600)
	fmt.Fprintf(w, `{"token_type":"Bearer","expires_in":3600,"access_token":"%s.%s.%s"}`, encode([]byte(`{"alg":"RS256"}`)), encode(claims), rand.Text())
}
