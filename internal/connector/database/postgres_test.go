package database

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
)

func itSuitsPostgres(w *warehouse) {
	DescribeTable("merges more rows than work_mem holds in order, and so goes through the table once", func(constraint string) {
		w.sql("ALTER DATABASE " + w.config.Name + ` SET work_mem = '64kB'; CREATE SEQUENCE turns;
			CREATE TABLE t (id bigint ` + constraint + `, v bigint, turn bigint); INSERT INTO t SELECT generate_series(1, 10000); ANALYZE t;
			CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.turn = nextval('turns'); RETURN NEW; END $$;
			CREATE TRIGGER g BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f()`)
		var lines []string
		for id := 1; id <= 15_000; id++ {
			lines = append(lines, fmt.Sprintf("%d|%[1]d", id))
		}
		w.mode(v1alpha1.LoadMerge, "id").loads("id integer|v integer", lines...)
		Expect(w.sql("SELECT count(*), count(*) FILTER (WHERE v = id AND turn = id) FROM t")).To(ConsistOf("15000|15000"))
	}, Entry("with an index", "PRIMARY KEY"), Entry("with none", ""))

	It("leaves no lock, setting, statement or table in the session, which a pool would hand on", func() {
		w.mode(v1alpha1.LoadMerge, "a")
		// The table is created, then merged into, and then the load is repeated.
		for _, w.next.ID = range []string{"first", "second", "second"} {
			Expect(w.try(func(s *Session, ctx context.Context, load Load) (Outcome, error) {
				outcome, err := s.Load(ctx, load)
				Expect(s.server.query(ctx, `SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
					UNION ALL SELECT name FROM pg_settings WHERE source = 'session'
					UNION ALL SELECT name FROM pg_prepared_statements
					UNION ALL SELECT relname FROM pg_class WHERE relpersistence = 't'`)).To(BeEmpty())
				return outcome, err
			}, rowsOf("a integer", "1"))).Error().To(Succeed())
		}
	})
}
