package connections

import (
	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

func checkFTPS(f *findings.List, spec *v1alpha1.ConnectionSpec) {
	path, server := specPath.Child("ftps"), spec.FTPS
	valid.Host(f, path.Child("host"), server.Host, "ftp.example.com")
	switch isImplicit := server.TLS == v1alpha1.FTPSImplicit; {
	case server.Port == 22:
		f.Warn(path.Child("port"), "port 22 is usually SFTP, another protocol, whose block is sftp")
	case server.Port == 990 && !isImplicit:
		f.Warn(path.Child("tls"), "port 990 usually needs Implicit")
	case server.Port == 21 && isImplicit:
		f.Warn(path.Child("tls"), "port 21 usually needs Explicit")
	}
}
