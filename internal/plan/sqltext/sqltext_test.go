package sqltext_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/sqltext"
)

func TestSQLText(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "SQL text")
}

const postgres, mysql = v1alpha1.PostgreSQL, v1alpha1.MySQL

var _ = Describe("A query", func() {
	DescribeTable("is cut at each name", func(driver v1alpha1.DatabaseDriver, text, want string) {
		s, err := sqltext.Parse(text, driver)
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Join(func(name int) string { return "<" + s.Names[name] + ">" })).To(Equal(want))
	},
		Entry(nil, postgres, "SELECT $a::date, $A+$b_2,x$c", "SELECT <a>::date, <a>+<b_2>,x$c"),
		Entry(nil, postgres, `SELECT 'it''s $a', "$a""", '\', $b`, `SELECT 'it''s $a', "$a""", '\', <b>`),
		Entry(nil, postgres, `SELECT E'\' $a', date'\', $b`, `SELECT E'\' $a', date'\', <b>`),
		Entry(nil, postgres, "SELECT $$ ' $a $$, $t$ $$; $a $t$, $b", "SELECT $$ ' $a $$, $t$ $$; $a $t$, <b>"),
		Entry(nil, postgres, "/* /* $a */ ; $a */ SELECT 1--' $a\n+$b", "/* /* $a */ ; $a */ SELECT 1--' $a\n+<b>"),
		Entry(nil, postgres, "(select j ? 'k', j #> $p);; -- done", "(select j ? 'k', j #> <p>)"),
		Entry(nil, mysql, "SELECT '\\' $a', \"\\\" $a\", `$a\\`, j->>'$.a', $b", "SELECT '\\' $a', \"\\\" $a\", `$a\\`, j->>'$.a', <b>"),
		Entry(nil, mysql, "SELECT 1--$a # $b?\n-- $b\n/* /* $b */ + $c;", "SELECT 1--<a> # $b?\n-- $b\n/* /* $b */ + <c>"),
		Entry(nil, mysql, "SELECT {d '2026-10-17'}", "SELECT {d '2026-10-17'}"),
	)

	DescribeTable("is refused", func(driver v1alpha1.DatabaseDriver, text, want string) {
		Expect(sqltext.Parse(text, driver)).Error().To(MatchError(ContainSubstring(want)))
	},
		Entry(nil, postgres, "SELECT 1;\nSELECT 2", "line 2: a second statement"),
		Entry(nil, mysql, "SELECT 1;'a'", "a second statement"),
		Entry(nil, postgres, "-- tidy up\nDELETE FROM t", `line 2: it begins with "DELETE"`),
		Entry(nil, postgres, " -- nothing", "no statement"),
		Entry(nil, postgres, "SELECT 'a", "this ' is not closed"),
		Entry(nil, mysql, `SELECT 'a\'`, "this ' is not closed"),
		Entry(nil, postgres, "SELECT $a$b", "this $a$ is not closed"),
		Entry(nil, postgres, "SELECT /* /* */ 1", "comment is not closed"),
		Entry(nil, mysql, "SELECT 1 /*! + $a */", "MySQL runs"),
		Entry(nil, postgres, "SELECT $1", "$1 has no value"),
		Entry(nil, mysql, "SELECT ?", "? has no value"),
		Entry(nil, postgres, "SELECT {today-1}", "write $today"),
		Entry(nil, postgres, "SELECT '\x00'", "NUL"),
	)
})

// FuzzParse holds that nothing of a statement is lost or added.
func FuzzParse(f *testing.F) {
	f.Add("SELECT $a, '$b', $$c$$ /* d */, E'\\'' -- e\n;", false)
	f.Add("SELECT $a, \"\\\"\", `b` # c", true)
	f.Fuzz(func(t *testing.T, text string, isMySQL bool) {
		driver := map[bool]v1alpha1.DatabaseDriver{false: postgres, true: mysql}[isMySQL]
		s, err := sqltext.Parse(text, driver)
		if err != nil {
			return
		}
		joined := s.Join(func(name int) string { return "$" + s.Names[name] })
		length := len([]rune(joined))
		if all := []rune(text); !strings.EqualFold(string(all[:length]), joined) || length < len(all) && all[length] != ';' {
			t.Fatalf("%q became %q", text, joined)
		}
	})
}
