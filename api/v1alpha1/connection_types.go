package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ConnectionSpec says where a service is and how to log in. It has exactly one block that names a service.
type ConnectionSpec struct {
	// An SFTP server. The Secret holds username, and password or ssh-privatekey (with passphrase, if it has one).
	// +optional
	SFTP *SFTPConnection `json:"sftp,omitempty"`

	// An FTP server that is reached over TLS. The Secret holds username, and password or a client certificate (tls.crt
	// and tls.key), or both.
	// +optional
	FTPS *FTPSConnection `json:"ftps,omitempty"`

	// A bucket on S3 or a store that speaks its protocol. The Secret holds accessKeyID, secretAccessKey
	// and, for temporary keys, sessionToken.
	// +optional
	S3 *S3Connection `json:"s3,omitempty"`

	// A PersistentVolumeClaim.
	// +optional
	Volume *VolumeConnection `json:"volume,omitempty"`

	// A SharePoint document library, read through Microsoft Graph. The Secret holds clientSecret.
	// +optional
	SharePoint *SharePointConnection `json:"sharePoint,omitempty"`

	// A container of Azure Blob Storage. The Secret holds accountKey or sasToken.
	// +optional
	AzureBlob *AzureBlobConnection `json:"azureBlob,omitempty"`

	// An HTTP API. What the Secret holds depends on auth.type.
	// +optional
	HTTP *HTTPConnection `json:"http,omitempty"`

	// A mail server. The Secret, if it needs a login, holds username and password, or for oauth2 clientID and
	// clientSecret (and username, where that is not the sender's address).
	// +optional
	SMTP *SMTPConnection `json:"smtp,omitempty"`

	// A PostgreSQL or MySQL database. The Secret holds username and password.
	// +optional
	Database *DatabaseConnection `json:"database,omitempty"`

	// The Secret that holds the login. Only a Run's pod reads it.
	// +optional
	SecretRef *Reference `json:"secretRef,omitempty"`

	// PEM certificates of a private CA to trust, beside the public ones.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	CABundle string `json:"caBundle,omitempty"`

	// The proxy through which the service, and any server of its tokens, is reached. Default: the manager's --proxy.
	// +optional
	Proxy *Proxy `json:"proxy,omitempty"`

	// How many Runs may use this Connection at once. Each shard that runs counts as one. Default: 4, and no limit for
	// a kind that can hold tables or for publishing to a catalog.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	// +optional
	MaxConcurrentRuns *int32 `json:"maxConcurrentRuns,omitempty"`
}

// Proxy says which proxy a Connection uses, if any.
type Proxy struct {
	// http://HOST:PORT for an HTTP proxy, or socks5://HOST:PORT. Default: the manager's --proxy.
	// +kubebuilder:validation:MaxLength=300
	// +optional
	URL string `json:"url,omitempty"`

	// Logs in to the proxy with proxyUsername and proxyPassword from the Connection's Secret.
	// +optional
	Login bool `json:"login,omitempty"`

	// What is reached without the proxy: a domain with all below it, an address, a range such as 10.0.0.0/8, or
	// "dotless" for each name with no dot.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	NoProxy []string `json:"noProxy,omitempty"`

	// Uses no proxy, whatever the manager's default is. Set nothing else with it.
	// +optional
	Direct bool `json:"direct,omitempty"`
}

// Dotless stands in NoProxy for each name with no dot, such as that of a Service in the same namespace.
const Dotless = "dotless"

// ConnectionType is the name of a Connection's block.
// +kubebuilder:validation:MaxLength=32
type ConnectionType string

// The types of Connection.
const (
	ConnectionSFTP       ConnectionType = "sftp"
	ConnectionS3         ConnectionType = "s3"
	ConnectionVolume     ConnectionType = "volume"
	ConnectionSharePoint ConnectionType = "sharePoint"
	ConnectionAzureBlob  ConnectionType = "azureBlob"
	ConnectionHTTP       ConnectionType = "http"
	ConnectionSMTP       ConnectionType = "smtp"
	ConnectionDatabase   ConnectionType = "database"
)

// VolumeConnection is a PersistentVolumeClaim.
type VolumeConnection struct {
	// The claim's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ClaimName string `json:"claimName"`

	// The folder on the volume that paths start from. Default: its top.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	SubPath string `json:"subPath,omitempty"`
}

// SharePointConnection is a document library, and the app that may read it.
type SharePointConnection struct {
	// The site, such as https://contoso.sharepoint.com/sites/finance.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	SiteURL string `json:"siteURL"`

	// The library's name, or the last part of its URL. Default: the site's default library.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Library string `json:"library,omitempty"`

	// The Microsoft Entra tenant: its id or one of its domains.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	TenantID string `json:"tenantID"`

	// The app's client id.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ClientID string `json:"clientID"`

	// Where tokens come from, for a national cloud. Default: https://login.microsoftonline.com.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	LoginURL string `json:"loginURL,omitempty"`

	// Where Microsoft Graph is, for a national cloud. Default: https://graph.microsoft.com.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	GraphURL string `json:"graphURL,omitempty"`
}

// ConnectionStatus says whether the spec is valid. Only a Run ever contacts the service.
type ConnectionStatus struct {
	ObjectStatus `json:",inline"`

	// The block that the spec has.
	// +optional
	Type ConnectionType `json:"type,omitempty"`
}

// Connection says where a service is and how to log in to it.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=daybook,shortName=conn
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.status.type`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.spec.secretRef.name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Connection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// The service and its login.
	Spec ConnectionSpec `json:"spec"`

	// Whether the spec is valid.
	// +kubebuilder:default={}
	// +optional
	Status ConnectionStatus `json:"status,omitzero"`
}

// ConnectionList is a list of Connections.
// +kubebuilder:object:root=true
type ConnectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Connection `json:"items"`
}
