package queries_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/queries"
	"daybook.dev/daybook/internal/plan/sqltext"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

func TestQueries(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Queries")
}

// validFor returns queries, each of which the server's parser must take too.
func validFor(driver v1alpha1.DatabaseDriver) []string {
	return strings.Split(strings.TrimSpace(string(specs.Must(os.ReadFile("testdata/"+strings.ToLower(string(driver))+".sql")))), "\n")
}

// typos are wrong in both dialects. Each has what its message says.
var typos = [][2]string{
	{"select * form x", `line 1: syntax error at or near "form"`},
	{"SELECT 'é', b\nFORM t", `line 2: syntax error at or near "t"`},
	{"SELECT a,\nb,\nFROM t", `line 3: syntax error at or near "FROM"`},
	{"SELECT a FROM t\nWHERE\n", "line 2: syntax error at end of input"},
	{"SELECT a FROM t WHER a = $day", `near "a"`},
	{"SELECT a FROM t WHERE a = 1 AND ORDER BY a", `near "ORDER"`},
	{"SELECT a FROM t WHERE a = 1 b = 2", `near "b"`},
	{"SELECT a FROM t WHERE (a = 1", "end of input"},
	{"SELECT a FROM t WHERE a = 1)", `near ")"`},
	{"SELECT a FROM t WHERE a IN (1, 2,)", `near ")"`},
	{"SELECT a FROM t WHERE a IN 1", `near "1"`},
	{"SELECT a FROM t WHERE a BETWEEN 1", "end of input"},
	{"SELECT a FROM t WHERE a IS NUL", `near "NUL"`},
	{"SELECT a FROM t GROUP a", `near "a"`},
	{"SELECT a FROM t ORDER BY a DSC", `near "DSC"`},
	{"SELECT a FROM t ORDER BY a WHERE b", `near "WHERE"`},
	{"SELECT a FROM t LEFT JION u ON a = b", `near "JION"`},
	{"SELECT a FROM t JOIN ON a = b", `near "ON"`},
	{"SELECT a FROM $day", "syntax error at or near"},
	{"SELECT sum(CASE WHEN a THEN 1) FROM t", `near ")"`},
	{"SELECT round(a +, 2) FROM t", `near ","`},
	{"SELECT a FROM t WHERE EXISTS (SELECT * FORM u)", `near "FORM"`},
	{"SELECT TOP 10 a FROM t", `near "10"`},
	{"WITH w (SELECT 1) SELECT 2", "syntax error"},
	{"WITH w AS (SELECT 1), SELECT 2", `near "SELECT"`},
	{"SELECT 1 UNION", "end of input"},
}

// itAgreesWith takes what says whether the server finds a syntax error.
func itAgreesWith(driver v1alpha1.DatabaseDriver, isRefused func(query string) bool, ownTypos ...[2]string) {
	for _, query := range validFor(driver) {
		It("takes "+query, func() {
			Expect(isRefused(query)).To(BeFalse())
			Expect(queries.DatabaseRefusal(query, driver)).To(Succeed())
			Expect(queries.DatabaseRefusal(query, "")).To(Succeed())
		})
	}
	for _, typo := range slices.Concat(typos, ownTypos) {
		It("refuses "+typo[0], func() {
			Expect(isRefused(typo[0])).To(BeTrue())
			Expect(queries.DatabaseRefusal(typo[0], driver)).To(MatchError(ContainSubstring(typo[1])))
		})
	}
	It("takes a query as long and deep as the field allows", func() {
		Expect(queries.DatabaseRefusal("SELECT 1"+strings.Repeat("+1", 32000), driver)).To(Succeed())
		Expect(queries.DatabaseRefusal("SELECT 1 1", driver)).NotTo(Succeed())
	})
}

func bound(query string, driver v1alpha1.DatabaseDriver, mark string) string {
	return specs.Must(sqltext.Parse(query, driver)).Join(func(int) string { return mark })
}

var _ = Describe("The parser for PostgreSQL", Ordered, ContinueOnFailure, func() {
	var conn *pgconn.PgConn
	BeforeAll(func(ctx context.Context) {
		server := specs.Must(servers.StartPostgres(servers.DatabaseOptions{}))
		DeferCleanup(server.Stop)
		conn = specs.Must(pgconn.Connect(ctx, fmt.Sprintf("host=%s port=%d user=%s password=%s dbname=%s",
			server.Host, server.Port, server.Username, server.Password, specs.Must(server.NewDatabase()))))
		DeferCleanup(conn.Close)
	})
	itAgreesWith(v1alpha1.PostgreSQL, func(query string) bool {
		_, err := conn.Prepare(context.Background(), "", bound(query, v1alpha1.PostgreSQL, "$1"), nil)
		refusal, ok := errors.AsType[*pgconn.PgError](err)
		Expect(ok || err == nil).To(BeTrue(), "%v", err)
		return ok && refusal.Code == "42601"
	}, [2]string{"SELECT a FROM t LIMIT 1, 2", "LIMIT #,# syntax"}, [2]string{"SELECT a FROM t USE INDEX (i)", `near "INDEX"`})
})

var _ = Describe("The parser for MySQL", Ordered, ContinueOnFailure, func() {
	const unknownColumn, badSyntax, unknownTable = 1054, 1064, 1146
	var db *sql.DB
	var server *servers.Database
	BeforeAll(func() {
		server = specs.Must(servers.StartMySQL(servers.DatabaseOptions{}))
		DeferCleanup(server.Stop)
		db = specs.Must(sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s:%d)/%s", server.Username, server.Password, server.Host, server.Port, specs.Must(server.NewDatabase()))))
		DeferCleanup(db.Close)
	})
	// answer is the number of the server's error, or 0.
	answer := func(query string) uint16 {
		statement, err := db.Prepare(bound(query, v1alpha1.MySQL, "?"))
		if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
			return refusal.Number
		}
		Expect(specs.Must(statement, err).Close()).To(Succeed())
		return 0
	}
	itAgreesWith(v1alpha1.MySQL, func(query string) bool { return answer(query) == badSyntax },
		[2]string{"SELECT a::date FROM t", `near ":"`},
		[2]string{"SELECT a FROM t WHERE a ILIKE 'x'", `near "ILIKE"`},
		[2]string{"SELECT DATE_SUB(a, INTERVAL 1 DAYS) FROM t", `near "DAYS"`},
		[2]string{"SELECT a - INTERVAL '1 day' FROM t", `near "FROM"`},
		[2]string{"SELECT * FROM t FULL OUTER JOIN u ON a = b", `near "OUTER"`})

	It("allows for ANSI_QUOTES", func() {
		Expect(queries.DatabaseRefusal(`SELECT "t"."a" "b", "f"(1), "t".order FROM "db"."t" "u" ORDER BY "b"`, v1alpha1.MySQL)).To(Succeed())
	})

	It("refuses no slip of a valid query that the server parses, and most of the others", func() {
		help := specs.Must(server.SQL("", "SELECT example, description FROM help_topic"))
		examples := regexp.MustCompile(`(?m)^(?:mysql> )?((?:SELECT|WITH) [^;|]{1,600});`).FindAllStringSubmatch(strings.ReplaceAll(help, "    -> ", ""), -1)
		Expect(len(examples)).To(BeNumerically(">", 300))
		valid := validFor(v1alpha1.MySQL)
		for _, example := range examples {
			valid = append(valid, example[1])
		}
		var wrong, caught int
		var unjust []string
		for _, query := range valid {
			for _, slip := range append(slipsOf(query), query) {
				if _, err := sqltext.Parse(slip, v1alpha1.MySQL); err != nil {
					continue
				}
				switch number, err := answer(slip), queries.DatabaseRefusal(slip, v1alpha1.MySQL); {
				case number == badSyntax && err != nil:
					wrong, caught = wrong+1, caught+1
				case number == badSyntax:
					wrong++
				case err != nil && (number == 0 || number == unknownColumn || number == unknownTable): // Other errors may come in mid-parse.
					unjust = append(unjust, fmt.Sprintf("%s: %v", slip, err))
				}
			}
		}
		AddReportEntry(fmt.Sprintf("caught %d of %d, from %d queries", caught, wrong, len(valid)))
		Expect(unjust).To(BeEmpty(), strings.Join(unjust, "\n"))
		Expect(caught).To(BeNumerically(">", wrong*2/3))
	})
})

// slipsOf drops, doubles and misspells each word or sign, and swaps it with the next.
func slipsOf(query string) (slips []string) {
	places := regexp.MustCompile("'[^']*'|`[^`]*`|[\\pL\\w$@]+|\\S").FindAllStringIndex(query, -1)
	for i, at := range places {
		before, word, after := query[:at[0]], query[at[0]:at[1]], query[at[1]:]
		slips = append(slips, before+after, before+word+" "+word+after, before+"zz"+after)
		if i+1 < len(places) {
			next := places[i+1]
			slips = append(slips, before+query[next[0]:next[1]]+" "+word+query[next[1]:])
		}
	}
	return slips
}
