package database_test

import (
	"io"
	"net"
	"strconv"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

func TestDatabase(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Database source")
}

// q is the current spec's Datasource.
var q *rig.Querying

// The servers' own settings are ones that would change or cut a result.
const (
	oddPostgres = `ALTER ROLE loader SET timezone = 'Asia/Tokyo'; ALTER ROLE loader SET datestyle = 'German';
		ALTER ROLE loader SET extra_float_digits = -3; ALTER ROLE loader SET bytea_output = 'escape'`
	oddMySQL = `SET GLOBAL time_zone = '+09:00', GLOBAL transaction_isolation = 'READ-COMMITTED', GLOBAL sql_select_limit = 2,
		GLOBAL sql_mode = 'TRADITIONAL,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT';`
	// romeForMySQL has the changes of the clocks in 2026.
	romeForMySQL = `INSERT INTO time_zone VALUES (1, 'N'); INSERT INTO time_zone_name VALUES ('Europe/Rome', 1);
		INSERT INTO time_zone_transition_type VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST');
		INSERT INTO time_zone_transition VALUES (1, 1774746000, 1), (1, 1792890000, 0)`
)

var _ = Describe("A query of PostgreSQL", Ordered, ContinueOnFailure, func() {
	onServer(servers.StartPostgres, oddPostgres)
	itIsASource()
	itKeepsPostgresTypes()
})

var _ = Describe("A query of MySQL", Ordered, ContinueOnFailure, func() {
	onServer(servers.StartMySQL, oddMySQL+romeForMySQL)
	itIsASource()
	itKeepsMySQLTypes()
})

func onServer(start func(servers.DatabaseOptions) (*servers.Database, error), settings string) {
	var server *servers.Database
	BeforeAll(func() {
		server = specs.Must(start(servers.DatabaseOptions{}))
		DeferCleanup(server.Stop)
		Expect(server.SQL("", settings)).Error().To(Succeed())
	})
	BeforeEach(func() {
		q = rig.NewQuerying(server)
		q.With("timeZone: Europe/Rome")
	})
}

// relay stands between the Datasource and its server. Once a connection has had some bytes from the server, goesOn says
// whether it gets the rest.
func relay(bytes int64, goesOn func() bool) {
	listener := specs.Must(net.Listen("tcp", "127.0.0.1:0"))
	DeferCleanup(listener.Close)
	address := net.JoinHostPort(q.Server.Host, strconv.Itoa(q.Server.Port))
	q.Connections["erp"].Spec.Database.Port = int32(listener.Addr().(*net.TCPAddr).Port)
	pass := func(client net.Conn) {
		defer GinkgoRecover()
		defer client.Close()
		server := specs.Must(net.Dial("tcp", address))
		defer server.Close()
		go func() { _, _ = io.Copy(server, client) }()
		if _, err := io.CopyN(client, server, bytes); err == nil && goesOn() {
			_, _ = io.Copy(client, server)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go pass(client)
		}
	}()
}
