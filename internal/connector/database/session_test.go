package database

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/servers"
)

var _ = Describe("A session with PostgreSQL", Ordered, ContinueOnFailure, func() {
	itIsASession(servers.StartPostgres, itSuitsPostgres, "ALTER ROLE loader SET timezone = 'Asia/Tokyo'")
})

var _ = Describe("A session with MySQL", Ordered, ContinueOnFailure, func() {
	itIsASession(servers.StartMySQL, itSuitsInnoDB, "SET GLOBAL local_infile = 0, GLOBAL sql_mode = ''", "SET GLOBAL local_infile = 1")
})

// itIsASession tries loads after each of the settings. itsOwn adds the specs for that database alone.
func itIsASession(start func(servers.DatabaseOptions) (*servers.Database, error), itsOwn func(*warehouse), settings ...string) {
	var server *servers.Database
	w := new(warehouse)
	BeforeAll(func() {
		var err error
		server, err = start(servers.DatabaseOptions{})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(server.Stop)
	})
	BeforeEach(func() { *w = *newWarehouse(server) })
	Context("as the server comes", func() {
		itKeepsRowsOutOfErrors(w)
		itLogsIn(w)
		itWaitsItsTurn(w)
		itsOwn(w)
	})
	for _, setting := range settings {
		Context("after "+setting, func() {
			BeforeEach(func() { Expect(server.SQL("", setting)).Error().To(Succeed()) })
			itHasModes(w)
			itLoadsOnce(w)
			itKeepsRowsOutOfErrors(w)
		})
	}
}

func itHasModes(w *warehouse) {
	It("inserts and replaces", func() {
		Expect(w.loads("a integer", "1").Created).To(ConsistOf(MatchRegexp(`^the table \w+\.t \(a bigint\)$`), HaveSuffix(".daybook_loads")))
		Expect(w.loads("a integer", "1").Created).To(BeEmpty())
		Expect(w.rows()).To(ConsistOf("1", "1"))
		Expect(w.mode(v1alpha1.LoadReplace).loads("a integer", "2").Removed).To(BeEquivalentTo(2))
		Expect(w.rows()).To(ConsistOf("2"))
	})

	It("merges by a key that the database would otherwise number, also with no other column", func() {
		w.sql("CREATE TABLE t (id int " + w.either("GENERATED ALWAYS AS IDENTITY", "AUTO_INCREMENT") + " PRIMARY KEY, v int)")
		w.loads("id integer|v integer", "7|0")
		w.mode(v1alpha1.LoadMerge, "id").loads("id integer|v integer", "7|1", "9|2")
		w.loads("id integer", "9", "11")
		Expect(w.rows()).To(ConsistOf("7|1", "9|2", "11|NULL"))
	})

	It("merges many rows into a table with no index", func() {
		w.mode(v1alpha1.LoadMerge, "a", "b")
		for v, from := range []int{0, 10_000} {
			var lines []string
			for b := from; b < from+30_000; b++ {
				lines = append(lines, strings.Replace(fmt.Sprintf("NULL|%d|%d", b, v), "25000", "NULL", 1))
			}
			w.loads("a text|b integer|v integer", lines...)
		}
		Expect(w.sql("SELECT count(*), sum(v) FROM t")).To(ConsistOf("40000|30000"))
	})

	It("replaces exactly the partitions that it is given", func() {
		w.loads("p text|v integer", "a|1", "A|1", "NULL|1", "|1")
		w.mode(v1alpha1.LoadReplacePartition).next.Partitions = rowsOf("p text", "a", "NULL")
		Expect(w.loads("p text|v integer", "a|2").Removed).To(BeEquivalentTo(2))
		Expect(w.rows()).To(ConsistOf("a|2", "A|1", "|1"))
	})

	It("checks the rows and creates nothing in a dry run", func() {
		rows := rowsOf("a integer", "1")
		Expect(w.try((*Session).DryRun, rows)).To(HaveField("Created", HaveLen(2)))
		rows.misfit = errors.New("it does not fit")
		Expect(w.try((*Session).DryRun, rows)).Error().To(MatchError(rows.misfit))
		Expect(w.sql(w.either("SELECT tablename FROM pg_tables WHERE tableowner = 'loader'", "SHOW TABLES"))).To(BeEmpty())
	})
}

func itLoadsOnce(w *warehouse) {
	It("lets a Run take effect once, though attempted several times at once", func() {
		w.next.ID, w.next.Digest = "run", "rows"
		outcomes, failures := make([]Outcome, 3), make([]error, 3)
		var attempts sync.WaitGroup
		for i := range outcomes {
			attempt := *w
			attempt.config.Scratch = GinkgoT().TempDir()
			attempts.Go(func() { outcomes[i], failures[i] = attempt.try((*Session).Load, rowsOf("a integer", "1", "2")) })
		}
		attempts.Wait()
		Expect(errors.Join(failures...)).To(Succeed())
		Expect(outcomes).To(ConsistOf(HaveField("Repeated", false), HaveField("Repeated", true), HaveField("Repeated", true)))
		Expect(w.loads("a integer", "3").Rows).To(BeEquivalentTo(2))
		Expect(w.sql("SELECT count(*) FROM t; SELECT run_uid, table_name, row_count FROM daybook_loads")).To(Equal([]string{"2", "run rows|t|2"}))
	})

	It("leaves the table as it was when its last row is refused", func() {
		w.sql("CREATE TABLE t (a bigint PRIMARY KEY); INSERT INTO t VALUES (-1)")
		var lines []string
		for a := range batchValues + 1 {
			lines = append(lines, strconv.Itoa(a%batchValues))
		}
		Expect(w.mode(v1alpha1.LoadReplace).refuses("a integer", lines...)).To(MatchRegexp("(?i)duplicate"))
		Expect(w.rows()).To(ConsistOf("-1"))
		Expect(w.sql("SELECT * FROM daybook_loads")).To(BeEmpty())
	})

	It("shows readers the old rows during a load, and can be retried after a lost connection", func() {
		w.mode(v1alpha1.LoadReplace).loads("a integer", "1")
		w.beforeInsert("PERFORM pg_sleep(60)", "SET @slept = sleep(60)")
		ended := make(chan error, 1)
		go func() {
			_, err := w.try((*Session).Load, rowsOf("a integer", "2"))
			ended <- err
		}()
		var session []string
		Eventually(func() []string {
			session = w.sql(w.either("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'", "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'"))
			return session
		}, time.Minute).Should(HaveLen(1))
		Expect(w.rows()).To(ConsistOf("1"))
		w.sql(fmt.Sprintf(w.either("SELECT pg_terminate_backend(%s)", "KILL %s"), session[0]))
		Eventually(ended, time.Minute).Should(Receive(beTransient()))
		Expect(w.rows()).To(ConsistOf("1"))
	})

	It("can be retried after a deadlock", func() {
		w.loads("a integer", "1")
		w.beforeInsert("RAISE deadlock_detected", "SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213, MESSAGE_TEXT = 'deadlock'")
		Expect(w.try((*Session).Load, rowsOf("a integer", "1"))).Error().To(And(MatchError(ContainSubstring("deadlock")), beTransient()))
	})

	It("refuses what no transaction covers", func() {
		w.sql(w.either("CREATE VIEW t AS SELECT 1 AS a", "CREATE TABLE t (a int) ENGINE=MyISAM"))
		Expect(w.refuses("a integer", "1")).To(ContainSubstring(w.either("not an ordinary", "is MyISAM")))
	})

	It("refuses to load its own tables", func() {
		for _, w.next.Table.Name = range []string{"Daybook_Loads", "daybook_stage"} {
			Expect(w.refuses("a integer", "1")).To(ContainSubstring("Daybook itself uses the table"))
		}
	})
}

func itWaitsItsTurn(w *warehouse) {
	It("checks the rows once, with no transaction open", func() {
		var open [][]string
		rows := rowsOf("a integer", "1")
		rows.onCheck = func() {
			open = append(open, w.sql(w.either("SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'",
				"SELECT count(*) FROM information_schema.innodb_trx")))
		}
		Expect(w.try((*Session).Load, rows)).Error().To(Succeed())
		Expect(open).To(Equal([][]string{{"0"}}))
	})

	It("checks them again if another load has made the table since", func() {
		rows := rowsOf("a integer", "1")
		rows.onCheck = sync.OnceFunc(func() { w.loads("a date", "2026-10-17") })
		Expect(w.try((*Session).Load, rows)).Error().To(bePermanent(ContainSubstring(`the column "a" is date`)))

		w.sql("DROP TABLE t")
		rows.onCheck = sync.OnceFunc(func() { w.loads("a integer", "2") })
		Expect(w.try((*Session).Load, rows)).To(HaveField("Created", BeEmpty()))
		Expect(w.rows()).To(ConsistOf("1", "2"))
	})
}

func itKeepsRowsOutOfErrors(w *warehouse) {
	It("names the cause of a refusal, and not the row", func() {
		const header = "id integer|name text|amount integer"
		w.sql("CREATE TABLE t (id bigint PRIMARY KEY, name text, amount bigint NOT NULL, CONSTRAINT positive CHECK (amount > 0))")
		w.sql("INSERT INTO t VALUES (77, 'Byron', 1)")
		for _, mode := range []v1alpha1.LoadMode{v1alpha1.LoadInsert, v1alpha1.LoadMerge} {
			w.mode(mode, "id")
			Expect(w.refuses(header, "1|Lovelace|-1")).To(And(ContainSubstring("positive"), Not(ContainSubstring("Lovelace"))))
			Expect(w.refuses(header, "1|Lovelace|NULL")).To(And(ContainSubstring("amount"), Not(ContainSubstring("Lovelace"))))
		}
		Expect(w.mode(v1alpha1.LoadInsert).refuses(header, "77|Lovelace|1")).To(And(ContainSubstring("77"), Not(ContainSubstring("Lovelace"))))
	})
}

func itLogsIn(w *warehouse) {
	It("encrypts and verifies as tls says", func() {
		w.sql("CREATE TABLE t (a text, encrypted boolean)")
		if w.server.Driver == v1alpha1.PostgreSQL {
			w.beforeInsert("NEW.encrypted = (SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid())", "")
		}
		w.loads("a text", "Verify")
		w.config.CABundle = ""
		Expect(w.refuses("a text", "untrusted")).To(ContainSubstring("caBundle"))
		w.config.TLS = v1alpha1.DatabaseNoTLS
		w.loads("a text", "None")
		if w.server.Driver == v1alpha1.MySQL {
			w.sql("ALTER USER loader REQUIRE SSL")
			DeferCleanup(func() { w.sql("ALTER USER loader REQUIRE NONE") })
			Expect(w.refuses("a text", "bare")).To(ContainSubstring("refused the login"))
		}
		w.config.TLS = v1alpha1.DatabaseRequireTLS
		w.loads("a text", "Require")
		Expect(w.rows()).To(ConsistOf("Verify|"+w.either("t", "NULL"), "None|"+w.either("f", "NULL"), "Require|"+w.either("t", "NULL")))
	})

	It("takes a certificate for another name under VerifyCA, but only from caBundle", func() {
		w.config.Host = "localhost"
		Expect(w.refuses("a text", "Verify")).To(ContainSubstring("set spec.database.tls to VerifyCA"))
		w.config.TLS = v1alpha1.DatabaseVerifyCA
		w.loads("a text", "VerifyCA")
		w.config.CABundle = newAuthority(nil).bundle()
		Expect(w.refuses("a text", "another CA")).To(And(ContainSubstring("unknown authority"), ContainSubstring("spec.caBundle")))
		Expect(w.rows()).To(ConsistOf("VerifyCA"))
	})

	It("ignores every PG variable, and gives up on a wrong password", func() {
		for name := range strings.FieldsSeq(`PORT DATABASE USER PASSFILE SERVICE SERVICEFILE OPTIONS TZ CONNECT_TIMEOUT SSLMODE SSLKEY SSLCERT SSLCERTMODE
			SSLROOTCERT SSLNEGOTIATION TARGETSESSIONATTRS MINPROTOCOLVERSION MAXPROTOCOLVERSION CHANNELBINDING REQUIREAUTH`) {
			GinkgoT().Setenv("PG"+name, "nonsense")
		}
		GinkgoT().Setenv("PGHOST", GinkgoT().TempDir())
		GinkgoT().Setenv("PGPASSWORD", w.server.Password)
		w.loads("a integer", "1")
		w.config.Password = "hunter2"
		Expect(w.refuses("a integer", "1")).To(And(ContainSubstring("refused the login"), Not(ContainSubstring("hunter2"))))
	})

	It("gives up on a denied right", func() {
		w.mode(v1alpha1.LoadReplace).loads("a integer", "1")
		w.sql("REVOKE DELETE ON " + w.either("t", w.config.Name+".*") + " FROM loader")
		Expect(w.refuses("a integer", "2")).To(ContainSubstring("denied"))
	})
}
