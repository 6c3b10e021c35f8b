//go:build interop

package interop_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/proxied"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A Datasource's query", func() {
	querying := func(start func(servers.DatabaseOptions) (*servers.Database, error)) *rig.Querying {
		server := specs.Must(start(servers.DatabaseOptions{}))
		DeferCleanup(server.Stop)
		q := rig.NewQuerying(server)
		q.With(`{timeZone: Asia/Tokyo, variables: ["day = today-2 .. today"]}`)
		return q
	}

	It("passes PgBouncer's transaction pooling, and leaves nothing in the server's session", func() {
		q := querying(servers.StartPostgres)
		pool := specs.Must(servers.StartPgBouncer(q.Server, q.Name, "pool_mode = transaction", "default_pool_size = 1"))
		DeferCleanup(pool.Stop)
		q.Connections["erp"].Spec.Database.Port = int32(pool.Port)
		const query = "SELECT $day::timestamptz AS midnight, pg_backend_pid() AS pid"
		first := q.Gives(query)
		Expect(first[1:]).To(HaveExactElements(HavePrefix("2026-10-15T00:00:00+09:00|"), HavePrefix("2026-10-16T00:00:00+09:00|")))
		Expect(q.Gives(query)).To(Equal(first), "the pool keeps its session")

		w := rig.NewWarehouse(q.Server)
		w.Connections["dw"].Database.Port, w.Connections["dw"].Database.Name = int32(pool.Port), q.Name
		w.Loads("SELECT 1 AS a")
		Expect(q.SQL("SELECT a FROM t")).To(Equal("1"), "that session can write again")
	})

	DescribeTable("passes Squid", func(start func(servers.DatabaseOptions) (*servers.Database, error)) {
		q := querying(start)
		proxy := specs.Must(servers.StartSquid(proxied.Username, proxied.Password))
		DeferCleanup(proxy.Stop)
		spec := &q.Connections["erp"].Spec
		spec.Database.Host, spec.Database.TLS, spec.Proxy = servers.ProxiedHost, v1alpha1.DatabaseVerifyCA, &v1alpha1.Proxy{URL: proxy.URL, Login: true}
		q.Secrets["erp"]["proxyUsername"], q.Secrets["erp"]["proxyPassword"] = []byte(proxied.Username), []byte(proxied.Password)
		Expect(q.Gives("SELECT $day AS d")).To(Equal([]string{"d:date", "2026-10-15", "2026-10-16"}))
		Eventually(proxy.Log, "10s").Should(ContainSubstring(fmt.Sprint(servers.ProxiedHost, ":", q.Server.Port)))
	}, Entry("to PostgreSQL", servers.StartPostgres), Entry("to MySQL", servers.StartMySQL))
})
