package registry_test

import (
	. "github.com/onsi/ginkgo/v2"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/test/support/contract"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

// ftpsStandIn lists by MLSD. make interop runs the same specs against vsftpd, which has only LIST.
func ftpsStandIn() func() store {
	return func() store {
		server := specs.Must(servers.StartFTPSStandIn(servers.FTPSQuirks{}))
		DeferCleanup(server.Stop)
		return store{spec: server.Connection(), access: connector.Access{Secret: server.Secret()}, files: contract.InFolder(nil, server.Dir)}
	}
}
