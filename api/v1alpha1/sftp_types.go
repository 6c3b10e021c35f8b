package v1alpha1

import "cmp"

// SFTPConnection is an SFTP server.
type SFTPConnection struct {
	// The server's name or address, with no scheme and no port.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host"`

	// The server's port. Default: 22.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`

	// The server's public keys ("ssh-ed25519 AAAA…") or their fingerprints ("SHA256:…").
	// The login is never sent to a server that shows none of them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=4096
	// +listType=atomic
	HostKeys []string `json:"hostKeys"`

	// Also offers the weak ciphers, key exchanges and signatures that old servers need.
	// +optional
	LegacyAlgorithms bool `json:"legacyAlgorithms,omitempty"`

	// Writes files under their final name, for servers that cannot rename, or that collect a file once it is closed.
	// Others may then see half a file.
	// +optional
	DirectWrite bool `json:"directWrite,omitempty"`

	// The most files and folders that a worker has open at once. Default: as many as it can use, and one from
	// the moment that the server refuses more.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	// +optional
	MaxOpenFiles int32 `json:"maxOpenFiles,omitempty"`

	// Reads and writes each file in order, one request at a time, for servers that cannot take more. It is much slower.
	// +optional
	DisablePipelining bool `json:"disablePipelining,omitempty"`

	// Takes a file that ends before its stated size if two downloads agree, for servers that estimate sizes, as
	// mainframes do. A file that the server always cuts at the same byte then passes for whole.
	// +optional
	EstimatedSizes bool `json:"estimatedSizes,omitempty"`
}

// PortOrDefault returns the server's port.
func (c *SFTPConnection) PortOrDefault() int { return int(cmp.Or(c.Port, 22)) }

// ConnectionFTPS is the type of an FTPSConnection.
const ConnectionFTPS ConnectionType = "ftps"

// FTPSConnection is an FTP server that is reached over TLS.
type FTPSConnection struct {
	// The name or address that the server's certificate has, with no scheme and no port.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Host string `json:"host"`

	// The server's port. Default: 21, or 990 if tls is Implicit.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`

	// Explicit asks for TLS after the server's greeting, and Implicit starts with it. Nothing is ever sent without it.
	// Default: Explicit.
	// +optional
	TLS FTPSMode `json:"tls,omitempty"`

	// Writes files under their final name, for servers that cannot rename, or that collect a file once it is closed.
	// Others may then see half a file.
	// +optional
	DirectWrite bool `json:"directWrite,omitempty"`

	// The most logins that a worker has open at once. Each moves one file at a time. Default: 4, and fewer from the
	// moment that the server refuses more.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	// +optional
	MaxConnections int32 `json:"maxConnections,omitempty"`
}

// FTPSMode says when TLS starts.
// +kubebuilder:validation:Enum=Explicit;Implicit
type FTPSMode string

// The modes of FTPS.
const (
	FTPSExplicit FTPSMode = "Explicit"
	FTPSImplicit FTPSMode = "Implicit"
)

// PortOrDefault returns the server's port.
func (c *FTPSConnection) PortOrDefault() int {
	if c.TLS == FTPSImplicit {
		return int(cmp.Or(c.Port, 990))
	}
	return int(cmp.Or(c.Port, 21))
}
