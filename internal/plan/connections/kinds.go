// Package connections has the table of the kinds of Connection: what each can do, how it logs in, and how its block
// is checked. The checker, the manager, the worker and the CLI all go by it.
//
// It does no I/O and imports no connector, so the manager can link it.
package connections

import (
	"daybook.dev/daybook/api/v1alpha1"
)

// Kinds has one entry for each block of a ConnectionSpec, in the order in which messages list them.
//
// A kind that can ReadFiles is opened by the function Connect of the package in internal/connector that has its
// Type's name in lower case. Run make generate after adding one.
var Kinds = []Kind{
	{
		Type: v1alpha1.ConnectionSFTP, Can: ReadFiles | WriteFiles, PerUserFiles: true,
		isSet:          func(s *spec) bool { return s.SFTP != nil },
		login:          always(Login{Keys: [][]string{{"username"}, {"password", "ssh-privatekey"}}}),
		writesDirectly: func(s *spec) bool { return s.SFTP.DirectWrite },
		check:          checkSFTP,
	},
	{
		Type: v1alpha1.ConnectionFTPS, Can: ReadFiles | WriteFiles, PerUserFiles: true,
		isSet:          func(s *spec) bool { return s.FTPS != nil },
		login:          always(Login{Keys: [][]string{{"username"}, {"password", "tls.crt"}}}),
		usesTLS:        always(true),
		writesDirectly: func(s *spec) bool { return s.FTPS.DirectWrite },
		check:          checkFTPS,
	},
	{
		Type: v1alpha1.ConnectionS3, Can: ReadFiles | WriteFiles | HoldTables, NoFolders: true, ignoresLeadingSlash: true, unlimited: true,
		isSet:        func(s *spec) bool { return s.S3 != nil },
		login:        s3Login,
		usesTLS:      func(s *spec) bool { return !hasScheme(s.S3.Endpoint, "http") },
		exposesLogin: func(s *spec) bool { return hasScheme(s.S3.Endpoint, "http") },
		check:        checkS3,
	},
	{
		Type: v1alpha1.ConnectionVolume, Can: ReadFiles | WriteFiles | HoldTables, ignoresLeadingSlash: true, unlimited: true, isLocal: true,
		isSet: func(s *spec) bool { return s.Volume != nil },
		login: always(Login{NoSecret: "a volume has no login: remove this"}),
		check: checkVolume,
	},
	{
		Type: v1alpha1.ConnectionSharePoint, Can: ReadFiles, ignoresLeadingSlash: true,
		isSet:   func(s *spec) bool { return s.SharePoint != nil },
		login:   always(Login{Keys: [][]string{{"clientSecret"}}}),
		usesTLS: always(true),
		check:   checkSharePoint,
	},
	{
		Type: v1alpha1.ConnectionAzureBlob, Can: ReadFiles | WriteFiles | HoldTables, NoFolders: true, ignoresLeadingSlash: true, unlimited: true,
		dropsFinalDot: true,
		isSet:         func(s *spec) bool { return s.AzureBlob != nil },
		login:         azureBlobLogin,
		usesTLS:       func(s *spec) bool { return !hasScheme(s.AzureBlob.Endpoint, "http") },
		exposesLogin:  func(s *spec) bool { return hasScheme(s.AzureBlob.Endpoint, "http") },
		check:         checkAzureBlob,
	},
	{
		Type: v1alpha1.ConnectionHTTP, Can: CallAPI | HoldCatalog,
		isSet: func(s *spec) bool { return s.HTTP != nil },
		login: func(s *spec) Login { return httpLogins[s.HTTP.Auth.Type] },
		usesTLS: func(s *spec) bool {
			return hasScheme(s.HTTP.BaseURL, "https") || hasScheme(s.HTTP.Auth.TokenURL, "https")
		},
		exposesLogin: httpExposesLogin,
		check:        checkHTTP,
	},
	{
		Type: v1alpha1.ConnectionSMTP, Can: SendMail,
		isSet:        func(s *spec) bool { return s.SMTP != nil },
		login:        smtpLogin,
		usesTLS:      smtpUsesTLS,
		exposesLogin: func(s *spec) bool { return s.SMTP.OAuth2 != nil && hasScheme(s.SMTP.OAuth2.TokenURL, "http") },
		check:        checkSMTP,
	},
	{
		Type: v1alpha1.ConnectionDatabase, Can: LoadDatabase | QueryDatabase | HoldCatalog,
		isSet:        func(s *spec) bool { return s.Database != nil },
		login:        always(usernameAndPassword),
		usesTLS:      func(s *spec) bool { return s.Database.TLS != v1alpha1.DatabaseNoTLS },
		exposesLogin: func(s *spec) bool { return s.Database.TLS == v1alpha1.DatabaseNoTLS },
		check:        checkDatabase,
	},
}

var (
	usernameAndPassword = Login{Keys: [][]string{{"username"}, {"password"}}}
	clientCredentials   = Login{Keys: [][]string{{"clientID"}, {"clientSecret"}}}
)

type spec = v1alpha1.ConnectionSpec

func always[T any](value T) func(*spec) T { return func(*spec) T { return value } }
