package v1alpha1

import "cmp"

// SMTPSecurity is how the connection to a mail server is encrypted.
// +kubebuilder:validation:Enum=StartTLS;Implicit;None
type SMTPSecurity string

// The ways to encrypt mail in transit.
const (
	SMTPStartTLS SMTPSecurity = "StartTLS"
	SMTPImplicit SMTPSecurity = "Implicit"
	SMTPNoTLS    SMTPSecurity = "None"
)

// SMTPConnection is a mail server.
type SMTPConnection struct {
	// The server's name or address, with no scheme and no port.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host"`

	// The server's port. Default: 587 for StartTLS, 465 for Implicit and 25 for None.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`

	// How the connection is encrypted. Nothing is sent to a server that does not offer it. Default: StartTLS.
	// +optional
	TLS SMTPSecurity `json:"tls,omitempty"`

	// The sender, such as "Reports <reports@shop.example>".
	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=320
	From string `json:"from"`

	// The only domains that recipients may have. Default: any.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	AllowedDomains []string `json:"allowedDomains,omitempty"`

	// Logs in with a token from client credentials, in place of a password.
	// +optional
	OAuth2 *OAuth2Client `json:"oauth2,omitempty"`
}

// TLSOrDefault returns how the connection is encrypted.
func (c *SMTPConnection) TLSOrDefault() SMTPSecurity { return cmp.Or(c.TLS, SMTPStartTLS) }

// PortOrDefault returns the server's port.
func (c *SMTPConnection) PortOrDefault() int {
	usual := map[SMTPSecurity]int32{SMTPStartTLS: 587, SMTPImplicit: 465, SMTPNoTLS: 25}
	return int(cmp.Or(c.Port, usual[c.TLSOrDefault()]))
}

// DatabaseDriver is a kind of database.
// +kubebuilder:validation:Enum=PostgreSQL;MySQL
type DatabaseDriver string

// The kinds of database.
const (
	PostgreSQL DatabaseDriver = "PostgreSQL"
	MySQL      DatabaseDriver = "MySQL"
)

// DatabaseSecurity is how the connection to a database is encrypted.
// +kubebuilder:validation:Enum=Verify;VerifyCA;Require;None
type DatabaseSecurity string

// The ways to encrypt the connection to a database.
const (
	DatabaseVerifyTLS  DatabaseSecurity = "Verify"
	DatabaseVerifyCA   DatabaseSecurity = "VerifyCA"
	DatabaseRequireTLS DatabaseSecurity = "Require"
	DatabaseNoTLS      DatabaseSecurity = "None"
)

// DatabaseConnection is a database.
type DatabaseConnection struct {
	// The kind of database.
	Driver DatabaseDriver `json:"driver"`

	// The server's name or address, with no scheme and no port.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host"`

	// The server's port. Default: 5432 for PostgreSQL and 3306 for MySQL.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`

	// The database's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Name string `json:"name"`

	// Verify encrypts and checks the server's certificate. VerifyCA takes a certificate for any name, but only from
	// caBundle. Require only encrypts, and None does not. Default: Verify.
	// +optional
	TLS DatabaseSecurity `json:"tls,omitempty"`
}

// S3Addressing is where a request names the bucket.
// +kubebuilder:validation:Enum=Path;VirtualHost
type S3Addressing string

// The ways to name a bucket.
const (
	AddressingPath        S3Addressing = "Path"
	AddressingVirtualHost S3Addressing = "VirtualHost"
)

// S3Connection is a bucket.
type S3Connection struct {
	// The bucket's name.
	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=63
	Bucket string `json:"bucket"`

	// The store's URL, such as https://minio.example:9000. Default: Amazon S3.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// The bucket's region. Default: the one that the store reports.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Region string `json:"region,omitempty"`

	// Path asks for HOST/BUCKET, and VirtualHost for BUCKET.HOST. Default: VirtualHost at Amazon, Google and Alibaba,
	// unless the bucket's name has a dot, and Path elsewhere.
	// +optional
	Addressing S3Addressing `json:"addressing,omitempty"`

	// The ID, ARN or alias of a KMS key, with which the store encrypts each object that Daybook writes.
	// Default: the bucket's own setting.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	KMSKeyID string `json:"kmsKeyID,omitempty"`

	// Logs in as the pod's service account (IRSA or EKS Pod Identity), in place of a Secret. The endpoint must then be
	// Amazon S3, or the one in the pod's AWS_ENDPOINT_URL_S3.
	// +optional
	WorkloadIdentity bool `json:"workloadIdentity,omitempty"`
}

// AzureBlobConnection is a container of Azure Blob Storage or Data Lake Storage.
type AzureBlobConnection struct {
	// The storage account's name.
	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=24
	Account string `json:"account"`

	// The container's name.
	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=63
	Container string `json:"container"`

	// The URL of the account's Blob service. Default: https://ACCOUNT.blob.core.windows.net.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// Logs in as the pod's service account (Microsoft Entra Workload ID), in place of a Secret. The endpoint must then
	// be Azure's, or the one in the pod's AZURE_STORAGE_SERVICE_ENDPOINT.
	// +optional
	WorkloadIdentity bool `json:"workloadIdentity,omitempty"`
}

// EndpointOrDefault returns the URL of the account's Blob service.
func (c *AzureBlobConnection) EndpointOrDefault() string {
	return cmp.Or(c.Endpoint, "https://"+c.Account+".blob.core.windows.net")
}
