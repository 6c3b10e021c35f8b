package database_test

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/connector/database"
	"daybook.dev/daybook/internal/plan/sqltext"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/specs"
)

const (
	orders = `CREATE TABLE orders (id int, day date, total decimal(9,2));
		INSERT INTO orders VALUES (1, '2026-10-15', 1.50), (2, '2026-10-16', 2.00), (3, '2026-10-16', 3.25);`
	// digits gives 10,000 rows when it is joined four times.
	digits   = "CREATE TABLE digits (d int); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);"
	manyRows = "SELECT a.d, repeat('x', 100) AS note FROM digits a, digits b, digits c, digits e"
	byDay    = `{variables: ["day = today-2 .. today"], mode: Append, keys: [_param_day]}`
	ofDay    = "SELECT id, total FROM orders WHERE day = $day ORDER BY id"
)

func itIsASource() {
	itBindsValues()
	itKeepsDays()
	itFailsWhole()
}

func itBindsValues() {
	It("binds a value as data, whatever it holds", func() {
		q.With(`{variables: ["name = O'Brien, 007"], parameters: ['odd = '') OR 1=1; -- \ ? $name']}`)
		Expect(q.Gives("SELECT $name AS name, $ODD AS odd, '$5 ?' AS fixed /* $none */ -- $none\n;", "_param_name")).To(Equal([]string{
			"name:text|odd:text|fixed:text|_param_name:text", `O'Brien|') OR 1=1; -- \ ? $name|$5 ?|O'Brien`, `007|') OR 1=1; -- \ ? $name|$5 ?|007`,
		}))
	})

	It("binds dates as dates, and a text as its place needs", func() {
		q.SQL(orders)
		q.With(`{variables: ["day = yesterday .. today"], parameters: ["since = {today-7}", "ds = {today:yyyyMMdd}", "least = 3"]}`)
		Expect(q.Gives("SELECT id, $day AS d, $day_end AS e, $since AS s, $ds AS ds FROM orders WHERE day = $day AND id >= $least LIMIT $least")).To(Equal([]string{
			"id:integer|d:date|e:date|s:date|ds:text", "3|2026-10-16|2026-10-17|2026-10-10|20261017",
		}))
	})

	It("takes a day in the feed's zone", func() {
		q.SQL("CREATE TABLE t (id int, paid " + q.Either("timestamptz", "timestamp") + `); INSERT INTO t VALUES
			(1, '2026-10-15 21:59:59+00:00'), (2, '2026-10-15 22:00:00+00:00'), (3, '2026-10-16 22:00:00+00:00')`)
		Expect(q.Gives("SELECT id, CAST(paid AS date) AS d FROM t WHERE paid >= $yesterday AND paid < $today")).To(Equal([]string{"id:integer|d:date", "2|2026-10-16"}))
	})

	It("follows last_refresh, and moves it on when nothing is new", func() {
		q.SQL("CREATE TABLE t (id int, v int, changed " + q.Either("timestamptz", "timestamp") + `); INSERT INTO t VALUES
			(1, 1, '2026-10-16 10:00:00+00:00'), (1, 2, '2026-10-17 00:29:59+00:00'), (2, 1, '2026-10-17 00:30:00+00:00')`)
		q.With("{mode: Append, keys: [id], initialLastRefresh: yesterday}")
		const query = "SELECT id, v FROM t WHERE changed >= $last_refresh AND changed < $now ORDER BY changed"
		Expect(q.Gives(query)[1:]).To(ConsistOf("1|2"))
		Expect(q.At("2026-10-17T03:30:00+02:00").Refresh().RowsRead).To(BeEquivalentTo(1))
		result := q.At("2026-10-17T04:30:00+02:00").Refresh()
		Expect(result.Outcome).To(Equal(v1alpha1.OutcomeNoData))
		Expect(result.LastRefresh.Time).To(BeTemporally("==", q.Run.At.Time))
		Expect(q.Lines()[1:]).To(ConsistOf("1|2", "2|1"))
	})
}

func itKeepsDays() {
	It("replaces a day's rows, also by none, and tells the book", func() {
		q.SQL(orders)
		q.With(byDay)
		Expect(q.Gives(ofDay)[1:]).To(ConsistOf("1|1.50", "2|2.00", "3|3.25"))
		q.SQL("DELETE FROM orders WHERE id = 2")
		q.At("2026-10-18T02:30:00+02:00").Refresh()
		Expect(q.Lines()[1:]).To(ConsistOf("1|1.50", "3|3.25"))
		Expect(q.Days()).To(ConsistOf("10-15 Complete 1", "10-16 Complete 1", "10-17 Complete 0"))
		Expect(q.Entries(book.Loaded)).To(HaveEach(And(HaveField("Name", MatchRegexp(`^query \w{8}$`)), HaveField("SHA256", HaveLen(64)))))
		q.SQL("DELETE FROM orders")
		q.Refresh()
		Expect(q.Lines()[1:]).To(ConsistOf("1|1.50"))
	})

	It("journals the hash of every cell of a long result, and keeps their order", func() {
		q.SQL(digits)
		lines := q.Gives("SELECT a.d * 1000 + b.d * 100 + c.d * 10 + e.d AS n, repeat('x', 200) AS note, '' AS blank, nullif('a', 'a') AS absent " +
			"FROM digits a, digits b, digits c, digits e ORDER BY 1")
		Expect(lines).To(HaveLen(10_001))
		hash, note := sha256.New(), strings.Repeat("x", 200)
		for i, line := range lines[1:] {
			n := strconv.Itoa(i)
			Expect(line).To(HavePrefix(n + "|" + note + "||"))
			fmt.Fprintf(hash, "%c%s\xc9\x01%s\x01\x00", len(n)+1, n, note)
		}
		Expect(q.Entries(book.Loaded)).To(ConsistOf(HaveField("SHA256", hex.EncodeToString(hash.Sum(nil)))))
	})

	It("catches up on a failed day, and goes on without one that still fails", func() {
		q.SQL(orders + "INSERT INTO orders VALUES (4, '2026-10-17', 4), (5, '2026-10-18', 5)")
		q.With(`{variables: ["day = yesterday .. today"], mode: Append, keys: [_param_day]}`)
		// The subquery fails for a day with two orders.
		q.Asking("SELECT (SELECT id FROM orders WHERE day = $day) AS id, 1 AS last_refresh").Refuse("Connection erp: the result for day=2026-10-16: ", "more than")
		Expect(q.At("2026-10-18T02:30:00+02:00").Refresh().Notes).To(ContainElement(HavePrefix("left out 1 bad result")))
		Expect(q.Lines()[1:]).To(ConsistOf("4|1"))
		q.SQL("DELETE FROM orders WHERE id = 2")
		Expect(q.At("2026-10-19T02:30:00+02:00").Refresh().Notes).To(ContainElement(HavePrefix("caught up on 1 late result: 2026-10-16")))
		Expect(q.Lines()[1:]).To(ConsistOf("3|1", "4|1", "5|1"))
	})

	It("keeps the last of a repeated key, unless it is told to fail", func() {
		q.SQL(orders)
		q.With("{mode: Append, keys: [day], repeatedKeys: Fail}")
		q.Asking("SELECT day, id FROM orders ORDER BY id DESC").Refuse("2026-10-16")
		q.Object.Spec.RepeatedKeys = ""
		q.Refresh()
		Expect(q.Lines()[1:]).To(ConsistOf("2026-10-15|1", "2026-10-16|2"))
	})

	It("makes a table of a result with no rows, but does not empty one", func() {
		q.SQL(orders)
		Expect(q.Gives("SELECT * FROM orders WHERE id < 0")).To(Equal([]string{"id:integer|day:date|total:decimal"}))
		q.With("schemaChange: Fail")
		Expect(q.Gives("SELECT * FROM orders")).To(HaveLen(4))
		q.Asking("SELECT * FROM orders WHERE id < 0").Refuse("a Snapshot would empty the table")
		q.Run.Force = true
		Expect(q.Gives("SELECT * FROM orders WHERE id < 0")).To(HaveLen(1))
	})

	It("takes a last row for data, though it looks like a total", func() {
		Expect(q.Gives("SELECT 'a' AS name, 1 AS n UNION ALL SELECT 'b', 2 UNION ALL SELECT 'Total', 3")).To(HaveLen(4))
	})

	It("shows the first rows of an endless result in a dry run, and stores nothing", func() {
		q.SQL(digits)
		q.Run.DryRun = true
		q.With(byDay)
		// Without the hint, MySQL would join a billion rows before it sent one.
		result := q.Asking("SELECT /*+ NO_BNL() */ $day AS day FROM digits a, digits b, digits c, digits d, digits e, " +
			"digits f, digits g, digits h, digits i, digits j").Refresh()
		Expect(result.Found).To(And(HaveLen(21), ContainElements("day (date) | _param_day (date)", "2026-10-15 | 2026-10-15")))
		Expect(result.Notes).To(ConsistOf("ran the query for the first of 2 combinations: day=2026-10-15"))
		result = q.Asking("SELECT d FROM digits WHERE $day > $today").Refresh()
		Expect(result.Found).To(ConsistOf("d (integer) | _param_day (date)"))
		Expect(result.Notes).To(ConsistOf(HavePrefix("ran the query"), "the query gave no rows"))
		Expect(q.Stored()).To(BeEmpty())
	})
}

func itFailsWhole() {
	It("reads every combination from one snapshot", func() {
		q.SQL(digits)
		relay(100_000, func() bool { return q.SQL("DELETE FROM digits WHERE d > 0") == "" })
		q.With(byDay)
		Expect(q.Asking(manyRows + " WHERE $day < $today").Refresh().RowsRead).To(BeEquivalentTo(20_000))
		Expect(q.SQL("SELECT count(*) FROM digits")).To(Equal("1"))
	})

	for _, security := range []v1alpha1.DatabaseSecurity{"", v1alpha1.DatabaseNoTLS} {
		It("commits nothing of a result that breaks off, with tls "+string(security), func() {
			q.SQL(digits)
			q.Asking("SELECT d, 'x' AS note FROM digits").Refresh()
			if spec := &q.Connections["erp"].Spec; security != "" {
				spec.Database.TLS, spec.CABundle = security, ""
			}
			relay(500_000, func() bool { return false })
			Expect(q.Asking(manyRows).FailTransiently()).To(MatchError(ContainSubstring("the connection was lost")))
		})
	}

	It("commits nothing when the server fails after many rows", func() {
		q.SQL(digits)
		q.Asking(manyRows + " UNION ALL SELECT (SELECT i.d FROM digits i WHERE i.d >= o.d), 'x' FROM digits o").Refuse("more than")
	})

	It("does not wait for more rows of a result that it has refused", func() {
		q.SQL(digits)
		start := time.Now()
		q.Asking("SELECT repeat('x', 100) AS _file FROM digits a, digits b, digits c UNION ALL SELECT " + q.Either("pg_sleep(40)::text", "sleep(40)")).Refuse("_file")
		Expect(time.Since(start)).To(BeNumerically("<", 30*time.Second))
	})

	It("stops a query that outlasts the Run", func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		q.Asking(q.Either("SELECT pg_sleep(600)", "SELECT sleep(600)"))
		Expect(worker.Run(ctx, q.Plan(), q.Env())).Error().To(MatchError(context.DeadlineExceeded))
		Eventually(q.Server.SQL, "20s").WithArguments("", q.Either("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
			"SELECT id FROM information_schema.processlist WHERE state = 'User sleep'")).Should(BeEmpty())
	})

	It("has the server refuse a query that writes", func() {
		q.SQL(orders + q.Either("CREATE FUNCTION tidy() RETURNS int LANGUAGE sql AS 'DELETE FROM orders; SELECT 1'",
			"\nDELIMITER //\nCREATE FUNCTION tidy() RETURNS int BEGIN DELETE FROM orders; RETURN 1; END//"))
		for _, query := range []string{"SELECT tidy()", "WITH x AS (SELECT 1) DELETE FROM orders", "SELECT id FROM orders FOR UPDATE"} {
			q.Asking(query).Refuse("spec.database.query: ", "only reads")
		}
		Expect(q.SQL("SELECT count(*) FROM orders")).To(Equal("3"))
	})

	It("has the server refuse what the checker would", func(ctx context.Context) {
		q.SQL(orders)
		access := connector.Access{Secret: map[string]string{"username": q.Server.Username, "password": q.Server.Password}, Scratch: GinkgoT().TempDir()}
		for text, want := range map[string]string{
			"DROP TABLE orders": "only reads", "DELETE FROM orders": "only reads", "SELECT 1; SELECT 2": q.Either("multiple commands", "SQL syntax"),
		} {
			snapshot := specs.Must(specs.Must(database.Connect(ctx, q.Connections["erp"].Spec, access)).Snapshot(ctx, time.UTC))
			err := snapshot.Query(ctx, sqltext.Query{Statement: &sqltext.Statement{Pieces: []string{text}}}, func(*database.Result) error { return nil })
			snapshot.Close()
			Expect(err).To(MatchError(ContainSubstring(want)))
		}
		Expect(q.SQL("SELECT count(*) FROM orders")).To(Equal("3"))
	})

	It("says what is wrong with a query, and blames no day for it", func() {
		q.SQL(orders)
		q.With(byDay)
		q.Asking("SELECT id,\n totl FROM orders WHERE day = $day").Refuse("Connection erp: spec.database.query: ", q.Either(`line 2: column "totl" does not exist; Perhaps`, "Unknown column 'totl'"))
		q.Asking("SELECT id, total AS ID FROM orders WHERE day = $day").Refuse("two columns have the name")
		Expect(q.Entries(book.Invalid)).To(BeEmpty())
		q.Asking("SELECT repeat('x', 9000000) AS a, $day AS b").Refuse("longer than the limit of 8 MiB")
		q.Asking("SELECT repeat('x', 17000000) AS a, $day AS b").Refuse("longer than the limit of 8 MiB")
	})

	It("shows no password", func() {
		q.Object.Spec.Parameters = []string{"p = " + q.Server.Password}
		_, err := q.Asking(q.Either("SELECT $p::int", "SELECT CAST(concat($p, 'x') AS SIGNED)")).Try(nil)
		Expect(err).To(MatchError(And(ContainSubstring("[hidden]"), Not(ContainSubstring(q.Server.Password)))))
		q.Secrets["erp"]["password"] = []byte("not-the-password")
		_, err = q.Try(nil)
		Expect(err).To(MatchError(And(ContainSubstring("Connection erp: logging in: the server refused the login"), Not(ContainSubstring("not-the-password")))))
	})
}
