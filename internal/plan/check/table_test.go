package check_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A table's catalog", func() {
	var w check.World
	BeforeEach(func() {
		w = specs.World()
		w.Connections["rest"] = specs.Connection(`http: {baseURL: "https://catalog.example"}`)
		w.Connections["hook"] = specs.Connection(`http: {baseURL: "https://hook.example", auth: {type: Signature}}`)
		w.Connections["postgres"] = specs.Connection(`database: {driver: PostgreSQL, host: db.example, name: lake}`)
		w.Connections["mysql"] = specs.Connection(`database: {driver: MySQL, host: db.example, name: lake}`)
		w.Connections["disk"] = specs.Connection(`volume: {claimName: disk}`)
	})
	on := func(connection, fields string) *v1alpha1.Datasource {
		return specs.Sales("table: {catalog: {connectionRef: {name: " + connection + "}, " + fields + "}}")
	}

	DescribeTable("is refused", func(connection, fields, field, text string) {
		Expect(check.Feed(on(connection, fields), nil, w)).To(specs.RefuseOnly("spec.table.catalog."+field, text))
	},
		Entry(nil, "disk", "", "connectionRef.name", "http or database"),
		Entry(nil, "mysql", "catalogName: lake", "connectionRef.name", "PostgreSQL"),
		Entry(nil, "hook", "", "connectionRef.name", "only for notify"),
		Entry(nil, "postgres", "", "catalogName", "that the engines use"),
		Entry(nil, "postgres", "warehouse: lake", "warehouse", "catalogName"),
		Entry(nil, "rest", "catalogName: lake", "catalogName", "warehouse"),
		Entry(nil, "rest", "namespace: a..b", "namespace", "levels"),
		Entry(nil, "rest", "table: shop.sales", "table", "alone"),
		Entry(nil, "rest", "table: a/b", "table", "alone"),
	)

	It("has a Connection that the Datasource waits for, but its readers do not", func() {
		ds := on("absent", "")
		Expect(check.ConnectionNames(ds)).To(ContainElement("absent"))
		Expect(check.Feed(ds, nil, w).Absent).To(ConsistOf(ContainSubstring("absent")))
		Expect(check.Table(ds, w)).To(Succeed())
	})

	It("has names that need no quotes in SQL, and that outlast a renaming", func() {
		spec := on("rest", "").Spec
		Expect(spec.CatalogOrDefault("my-shop", "sales.eu-1").String()).To(Equal("my_shop.sales_eu_1 on Connection rest"))
		spec.RenamedFrom = "orders"
		Expect(spec.CatalogOrDefault("shop", "sales").Table).To(Equal("orders"))
	})

	It("warns when an entry is left behind", func() {
		old := on("rest", "namespace: a.b")
		for _, changed := range []*v1alpha1.Datasource{specs.Sales(""), on("rest", "")} {
			Expect(check.Feed(changed, old, w)).To(specs.AcceptWith("unregister it"))
		}
		Expect(check.Feed(on("rest", "namespace: a.b, table: sales"), old, w)).To(specs.AcceptWith())
	})

	It("needs a region and a service for SigV4", func() {
		signed := func(auth string) *v1alpha1.Connection {
			return specs.Connection(`http: {baseURL: "https://catalog.example", auth: {` + auth + `}}, secretRef: {name: keys}`)
		}
		Expect(connections.Check(signed("type: SigV4, region: eu-south-1, service: glue"))).To(specs.AcceptWith())
		Expect(connections.Check(signed("type: SigV4, service: glue"))).To(specs.RefuseOnly("spec.http.auth", "a region and a service"))
		Expect(connections.Check(signed("type: Bearer, service: glue"))).To(specs.RefuseOnly("spec.http.auth.service", "only SigV4"))
	})
})
