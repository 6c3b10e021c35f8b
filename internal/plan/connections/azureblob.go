package connections

import (
	"net/url"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/ambient"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

func azureBlobLogin(s *spec) Login {
	if !s.AzureBlob.WorkloadIdentity {
		return Login{Keys: [][]string{{"accountKey", "sasToken"}}, Hint: "accountKey or sasToken, or set azureBlob.workloadIdentity"}
	}
	login := Login{
		NoSecret: "workloadIdentity takes the place of a Secret: remove one of them", Identity: specPath.Child("azureBlob", "workloadIdentity"),
		PodLabels: map[string]string{"azure.workload.identity/use": "true"},
	}
	if !ambient.IsAzureBlob(s.AzureBlob.EndpointOrDefault()) {
		login.ForeignHost = specPath.Child("azureBlob", "endpoint")
	}
	return login
}

// checkAzureBlob repeats no value, since a URL with a SAS or a connection string may have been pasted anywhere.
func checkAzureBlob(f *findings.List, s *spec) {
	path, azure := specPath.Child("azureBlob"), s.AzureBlob
	if !isLowerAlphanumeric(azure.Account) {
		f.Conceal(path.Child("account"), "write the storage account's name alone, in lower-case letters and digits")
	}
	if !isContainerName(azure.Container) {
		f.Conceal(path.Child("container"), "write the container's name alone, in lower-case letters, digits and single hyphens: folders go in the specs that use it")
	}
	if azure.Endpoint != "" {
		checkAzureEndpoint(f, azure)
	}
}

func checkAzureEndpoint(f *findings.List, azure *v1alpha1.AzureBlobConnection) {
	at := specPath.Child("azureBlob", "endpoint")
	switch endpoint, err := url.Parse(strings.ToLower(azure.Endpoint)); {
	case strings.ContainsAny(azure.Endpoint, "@?#"):
		f.Conceal(at, "the URL cannot hold a login or a SAS: that goes in the Secret")
	case err != nil || !valid.IsWebURL(endpoint):
		f.Conceal(at, "write a URL that starts with https:// or http://, such as https://acme.blob.core.usgovcloudapi.net")
	case strings.Contains(endpoint.Host, ".dfs."):
		f.Conceal(at, "name the Blob service, also for Data Lake Storage: write blob in place of dfs")
	// An emulator has the account in its path.
	case strings.Trim(endpoint.Path, "/") != "" && (strings.Trim(endpoint.Path, "/") != azure.Account || ambient.IsAzureBlob("https://"+endpoint.Host)):
		f.Conceal(at, "end the URL at the account: the container goes in container, and folders in the specs that use it")
	case ambient.IsAzureBlob(azure.Endpoint) && !strings.HasPrefix(strings.Replace(endpoint.Host, "-secondary.", ".", 1), azure.Account+"."):
		f.Conceal(at, "this is another account's URL: fix it or account")
	}
	refuseMetadata(f, at, azure.Endpoint)
	if azure.WorkloadIdentity && !f.Refused(at) && !ambient.IsAzureBlob(azure.Endpoint) {
		f.Warn(at, "this is not Azure, so a Run fails unless its pod's %s names it", ambient.AzureEndpointVariable)
	}
}

func isLowerAlphanumeric(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// isContainerName also takes Azure's own containers, such as $web and $logs.
func isContainerName(name string) bool {
	words := strings.Split(strings.TrimPrefix(name, "$"), "-")
	return !slices.ContainsFunc(words, func(word string) bool { return !isLowerAlphanumeric(word) })
}
