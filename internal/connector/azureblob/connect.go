package azureblob

import (
	"context"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/httpclient"
	"daybook.dev/daybook/internal/connector/redact"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/ambient"
)

// Connect opens an azureBlob Connection. It sends no request: the login may have rights to only a few blobs, so only
// real work can test it.
func Connect(_ context.Context, spec v1alpha1.ConnectionSpec, access connector.Access) (*Store, error) {
	azure, options := spec.AzureBlob, httpclient.OptionsOf(spec, access)
	endpoint, err := url.Parse(azure.EndpointOrDefault())
	if err != nil || endpoint.User != nil || endpoint.RawQuery != "" {
		return nil, fault.Permanentf("azureBlob.endpoint must be a URL with no login and no SAS")
	}
	transport, err := httpclient.ForObjects(options.Dialer.Transport(), spec.CABundle, 0)
	if err != nil {
		return nil, err
	}
	s := &Store{
		sender: &sender{transport: transport}, dialer: options.Dialer, secrets: redact.New(options.Dialer.Secrets()...), root: rootOf(azure, endpoint),
	}
	var key *container.SharedKeyCredential
	switch accountKey, sas := strings.TrimSpace(access.Secret["accountKey"]), strings.TrimSpace(access.Secret["sasToken"]); {
	case azure.WorkloadIdentity:
		err = s.useIdentity(azure, options)
	case accountKey != "" && sas != "":
		err = fault.Permanentf("the Secret has both accountKey and sasToken: keep one")
	case accountKey != "":
		key, err = s.useKey(azure.Account, accountKey)
	default:
		err = s.useSAS(sas)
	}
	if err != nil {
		return nil, err
	}
	address := strings.TrimRight(endpoint.String(), "/") + "/" + url.PathEscape(azure.Container)
	settings := &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: s.sender, Retry: s.sender.retries(), Telemetry: policy.TelemetryOptions{ApplicationID: "Daybook"},
	}}
	if key != nil {
		s.client, err = container.NewClientWithSharedKeyCredential(address, key, settings)
	} else {
		s.client, err = container.NewClientWithNoCredential(address, settings)
	}
	return s, err
}

// rootOf returns the container as Iceberg's and Hadoop's readers name it: by the account's Data Lake host. Behind a
// gateway or an emulator the cloud is unknown, and taken to be the global one.
func rootOf(azure *v1alpha1.AzureBlobConnection, endpoint *url.URL) string {
	domain := "dfs.core.windows.net"
	if host := strings.ToLower(endpoint.Hostname()); ambient.IsAzureBlob("https://" + host) {
		_, domain, _ = strings.Cut(strings.Replace(host, ".blob.", ".dfs.", 1), ".")
	}
	return "abfss://" + azure.Container + "@" + azure.Account + "." + domain + "/"
}

func (s *Store) useKey(account, accountKey string) (*container.SharedKeyCredential, error) {
	s.secrets.Add(accountKey)
	s.loginAdvice = "check account, and accountKey in the Secret"
	key, err := container.NewSharedKeyCredential(account, accountKey)
	if err != nil {
		return nil, fault.Permanentf("accountKey is not in base64: give the key alone, as Azure shows it, and no connection string")
	}
	return key, nil
}

func (s *Store) useSAS(token string) error {
	query, err := url.ParseQuery(strings.TrimPrefix(token, "?"))
	if err != nil || query.Get("sig") == "" || query.Get("sv") == "" || strings.Contains(token, "://") {
		return fault.Permanentf("sasToken is no shared access signature: give only the part of its URL after the ?, which has sv= and sig=")
	}
	// A signature is in base64, so a blank in it was a + that nobody escaped.
	query.Set("sig", strings.ReplaceAll(query.Get("sig"), " ", "+"))
	s.secrets.Add(query.Get("sig"))
	s.sender.sas = strings.ReplaceAll(query.Encode(), "+", "%20")
	s.loginAdvice = "check that sasToken is whole, is for this container, and has not expired"
	return nil
}

// useIdentity takes the whole login from the variables that Azure's webhook gives the pod. It never asks the node for
// its own identity, and no spec can say where the pod's token is exchanged.
func (s *Store) useIdentity(azure *v1alpha1.AzureBlobConnection, options httpclient.Options) (err error) {
	// Admission may never have seen this Connection, so only the pod's own environment can allow another host.
	if !ambient.MayReceiveAzure(azure.EndpointOrDefault(), os.Getenv(ambient.AzureEndpointVariable)) {
		return fault.Permanentf("workloadIdentity sends the pod's token only to Azure's Blob service over https, or to the endpoint in the pod's %s: "+
			"remove azureBlob.endpoint, or use a Secret", ambient.AzureEndpointVariable)
	}
	for _, name := range []string{"AZURE_FEDERATED_TOKEN_FILE", "AZURE_AUTHORITY_HOST", "AZURE_TENANT_ID", "AZURE_CLIENT_ID"} {
		if os.Getenv(name) == "" {
			return fault.Permanentf("workloadIdentity is set, but this process was given no %s: turn on the cluster's workload identity, "+
				"and set worker.serviceAccountName to an account with the annotation azure.workload.identity/client-id", name)
		}
	}
	s.sender.tokens, err = httpclient.NewTokenSource(httpclient.OAuth2{
		TokenURL: strings.TrimRight(os.Getenv("AZURE_AUTHORITY_HOST"), "/") + "/" + url.PathEscape(os.Getenv("AZURE_TENANT_ID")) + "/oauth2/v2.0/token",
		ClientID: os.Getenv("AZURE_CLIENT_ID"), AssertionFile: os.Getenv("AZURE_FEDERATED_TOKEN_FILE"),
		Scopes: []string{"https://storage.azure.com/.default"},
	}, options)
	if err != nil {
		return fault.Permanentf("AZURE_AUTHORITY_HOST: %w", err)
	}
	s.secrets, s.loginAdvice = s.sender.tokens.Secrets(), "check that the identity and the storage account are in one tenant"
	return nil
}
