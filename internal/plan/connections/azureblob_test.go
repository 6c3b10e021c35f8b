package connections_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("an azureBlob Connection", func() {
	const lake = "account: acme, container: lake, "
	check := func(fields string) findings.Verdict {
		return connections.Check(specs.Connection(`azureBlob: {` + fields + `}, secretRef: {name: login}`))
	}

	DescribeTable("is accepted", func(fields string) { Expect(check(fields)).To(specs.AcceptWith()) },
		Entry(nil, `account: acme2, container: raw-files-2`),
		Entry(nil, `account: acme, container: $web`),
		Entry(nil, lake+`endpoint: "https://acme.blob.core.chinacloudapi.cn/"`),
		Entry(nil, lake+`endpoint: "http://azurite:10000/acme"`),
	)

	DescribeTable("is refused, with no SAS in the message", func(fields, field, says string) {
		verdict := check(fields)
		Expect(verdict).To(specs.RefuseOnly("spec.azureBlob."+field, says))
		Expect(verdict.Err()).NotTo(MatchError(ContainSubstring("planted")))
	},
		Entry(nil, `account: "other.example/?sig=planted", container: lake`, "account", "name alone"),
		Entry(nil, `account: acme, container: "lake?sig=planted"`, "container", "name alone"),
		Entry(nil, `account: acme, container: lake/in`, "container", "folders go"),
		Entry(nil, `account: acme, container: a--b`, "container", "single hyphens"),
		Entry(nil, lake+`endpoint: "https://acme.blob.core.windows.net/?sig=planted"`, "endpoint", "goes in the Secret"),
		Entry(nil, lake+`endpoint: acme.blob.core.windows.net`, "endpoint", "https://"),
		Entry(nil, lake+`endpoint: "https://acme.dfs.core.windows.net"`, "endpoint", "in place of dfs"),
		Entry(nil, lake+`endpoint: "https://acme.blob.core.windows.net/acme"`, "endpoint", "goes in container"),
		Entry(nil, lake+`endpoint: "http://azurite:10000/acme/lake"`, "endpoint", "goes in container"),
		Entry(nil, lake+`endpoint: "https://acme2.blob.core.windows.net"`, "endpoint", "another account"),
	)

	It("has a Secret or an identity", func() {
		Expect(connections.Check(specs.Connection(`azureBlob: {` + lake + `}`))).To(specs.RefuseOnly("spec.secretRef", "accountKey or sasToken"))
		Expect(check(lake + `workloadIdentity: true`)).To(specs.RefuseOnly("spec.secretRef", "remove one"))
	})

	It("tells admission of its identity, and of a host that is not Azure's", func() {
		home := specs.Connection(`azureBlob: {` + lake + `workloadIdentity: true}`)
		Expect(connections.Check(home)).To(specs.AcceptWith())
		Expect(connections.LoginOf(&home.Spec).Identity.String()).To(Equal("spec.azureBlob.workloadIdentity"))
		Expect(connections.LoginOf(&home.Spec).ForeignHost).To(BeNil())

		away := specs.Connection(`azureBlob: {` + lake + `workloadIdentity: true, endpoint: "https://gateway.example"}`)
		Expect(connections.Check(away).Warnings).To(ConsistOf(ContainSubstring("AZURE_STORAGE_SERVICE_ENDPOINT")))
		Expect(connections.LoginOf(&away.Spec).ForeignHost.String()).To(Equal("spec.azureBlob.endpoint"))
	})
})
