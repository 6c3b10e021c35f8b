package connections_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/test/support/specs"
)

var _ = DescribeTable("an ftps Connection", func(changes string, verdict types.GomegaMatcher) {
	bank := specs.Layered[v1alpha1.Connection](specs.Spec(`secretRef: {name: login}, ftps: {host: ftp.bank.example}`), specs.Spec(changes))
	Expect(connections.Check(bank)).To(verdict)
},
	Entry(nil, ``, specs.AcceptWith()),
	Entry(nil, `ftps: {tls: Implicit, port: 990}`, specs.AcceptWith()),
	Entry(nil, `ftps: {port: 990}`, specs.AcceptWith("needs Implicit")),
	Entry(nil, `ftps: {tls: Implicit, port: 21}`, specs.AcceptWith("needs Explicit")),
	Entry(nil, `ftps: {port: 22}`, specs.AcceptWith("usually SFTP")),
	Entry(nil, `ftps: {host: "ftps://ftp.bank.example"}`, specs.RefuseOnly("spec.ftps.host", "no scheme")),
	Entry(nil, `secretRef: null`, specs.RefuseOnly("spec.secretRef", "username, and password or tls.crt")),
)
