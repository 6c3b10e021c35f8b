package ambient

import (
	"strings"

	"daybook.dev/daybook/internal/lazy"
)

// azureBlob names the Blob service's own hosts alone: in the three clouds, and in the DNS zones of storage.azure.net.
var azureBlob = lazy.Regexp(`^https://[a-z0-9]{3,24}(-secondary)?\.` +
	`(blob\.core\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)|z\d{1,2}\.blob\.storage\.azure\.net)(:443)?/?$`)

// IsAzureBlob reports whether an endpoint is Azure's Blob service over TLS.
func IsAzureBlob(endpoint string) bool { return azureBlob().MatchString(strings.ToLower(endpoint)) }

// AzureEndpointVariable is EndpointVariable for Azure.
const AzureEndpointVariable = "AZURE_STORAGE_SERVICE_ENDPOINT"

// MayReceiveAzure reports whether a Blob endpoint may be sent the identity of a pod whose AzureEndpointVariable is trusted.
func MayReceiveAzure(endpoint, trusted string) bool {
	return IsAzureBlob(endpoint) || isTrusted(endpoint, trusted)
}
