package database_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// holding makes the table t, whose column v has some values and then a null.
func holding(sqlType, values string) {
	GinkgoHelper()
	rows := ""
	for i, value := range strings.Split(values+";NULL", ";") {
		rows += ",(" + string(rune('0'+i)) + "," + value + ")"
	}
	q.SQL("CREATE TABLE t (n int, v " + sqlType + "); INSERT INTO t VALUES " + rows[1:])
}

// keeps also expects the same type of a result with no rows.
func keeps(sqlType, values, wantType string, want ...string) {
	holding(sqlType, values)
	Expect(q.Gives("SELECT v FROM t WHERE n < 0")).To(Equal([]string{"v:" + wantType}))
	Expect(q.Gives("SELECT v FROM t ORDER BY n")).To(Equal(append(append([]string{"v:" + wantType}, want...), "∅")))
}

// refuses also tries the fix that the message gives.
func refuses(sqlType, value, fix, want string) {
	holding(sqlType, value)
	q.Asking("SELECT v FROM t").Refuse("column v", fix)
	Expect(q.Gives("SELECT " + fix + " AS v FROM t WHERE n = 0")[1:]).To(ConsistOf(want))
}

func itKeepsPostgresTypes() {
	DescribeTable("keeps", keeps,
		Entry(nil, "bigint", "-9223372036854775808;9223372036854775807", "integer", "-9223372036854775808", "9223372036854775807"),
		Entry(nil, "numeric(38,10)", "-1234567890123456789012345678.0123456789;1", "decimal", "-1234567890123456789012345678.0123456789", "1.0000000000"),
		Entry(nil, "numeric(9,3)", "1.234;1234", "decimal", "1.234", "1234.000"),
		Entry(nil, "numeric(5,-2)", "1234", "decimal", "1200"),
		Entry(nil, "numeric", "1;0.125;12345678901234567890123", "decimal", "1.000", "0.125", "12345678901234567890123.000"),
		Entry(nil, "float8", "0.30000000000000004;1e308;5e-324;2;'NaN';'-infinity'", "float", "0.30000000000000004", "1e+308", "5e-324", "2.0", "nan", "-inf"),
		Entry(nil, "real", "0.1", "float", "0.10000000149011612"),
		Entry(nil, "boolean", "true;false", "boolean", "true", "false"),
		Entry(nil, "date", "'0001-01-01';'9999-12-31'", "date", "0001-01-01", "9999-12-31"),
		Entry(nil, "timestamp", "'2026-03-29 02:30:00.000001';'2026-10-17'", "timestamp", "2026-03-29T02:30:00.000001", "2026-10-17T00:00:00"),
		Entry(nil, "timestamptz", "'2026-10-25 00:30Z';'2026-10-25 01:30Z';'1969-12-31 23:59:59.5Z'", "timestamptz",
			"2026-10-25T02:30:00+02:00", "2026-10-25T02:30:00+01:00", "1970-01-01T00:59:59.5+01:00"),
		Entry(nil, "text", "'00184';'1.50';'';' ';'NULL';'2026-10-17';'caffè'", "text", "00184", "1.50", "", " ", "NULL", "2026-10-17", "caffè"),
		Entry(nil, "varchar(9)", "'1';'2'", "text", "1", "2"),
		Entry(nil, "uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "text", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
		Entry(nil, "jsonb", `'{"a": 9007199254740993}';'null'`, "text", `{"a": 9007199254740993}`, "null"),
		Entry(nil, "bytea", `'\x00ff';''`, "text", "AP8=", ""),
		Entry(nil, "interval", "'1 month 2 hours'", "text", "P1MT2H"),
	)

	DescribeTable("refuses, with a fix that works,", refuses,
		Entry(nil, "int[]", "'{1,NULL}'", "to_jsonb(v)", "[1, null]"),
		Entry(nil, "money", "1.5", "v::numeric", "1.50"),
		Entry(nil, "date", "'infinity'", "NULLIF(v, 'infinity')", "∅"),
		Entry(nil, "timestamp", "'-infinity'", "NULLIF(v, '-infinity')", "∅"),
		Entry(nil, "timestamptz", "'infinity'", "v::text", "infinity"),
		Entry(nil, "date", "'0044-03-15 BC'", "v::text", "0044-03-15 BC"),
		Entry(nil, "timestamp", "'10000-01-01'", "v::text", "10000-01-01 00:00:00"),
		Entry(nil, "numeric", "'NaN'", "v::text", "NaN"),
		Entry(nil, "numeric", "'-Infinity'", "v::float8", "-inf"),
		Entry(nil, "numeric", "1e30;1e-20", "round(v, 7)", "1000000000000000000000000000000.0000000"),
	)

	It("keeps the first and the last instant, which the feed's zone puts in other years", func() {
		q.Gives("SELECT '9999-12-31 23:59:59Z'::timestamptz AS a, '0001-01-01 00:00Z'::timestamptz AS b")
		q.With("timeZone: UTC")
		Expect(q.Lines()[1:]).To(ConsistOf("9999-12-31T23:59:59+00:00|0001-01-01T00:00:00+00:00"))
	})

	It("reads enums and domains, and dollar quotes as text", func() {
		q.SQL("CREATE TYPE mood AS ENUM ('1', '2'); CREATE DOMAIN cents AS numeric(9,2)")
		Expect(q.Gives("SELECT '1'::mood AS a, 2::cents AS b, $x$ $today; $x$ AS c, $today::text AS d")).To(Equal([]string{
			"a:text|b:decimal|c:text|d:text", "1|2.00| $today; |2026-10-17",
		}))
	})

	It("names a value that has no type, or the wrong one", func() {
		q.With(`parameters: ["p = 1.7"]`)
		q.Asking("SELECT 1 AS a WHERE $p IS NULL").Refuse("parameter $p: cast it")
		q.Asking("SELECT 1 AS a WHERE 2 = $p").Refuse(`integer: "1.7"`, "$p")
	})
}

func itKeepsMySQLTypes() {
	DescribeTable("keeps", keeps,
		Entry(nil, "bigint", "-9223372036854775808;9223372036854775807", "integer", "-9223372036854775808", "9223372036854775807"),
		Entry(nil, "int unsigned zerofill", "4294967295;7", "integer", "4294967295", "7"),
		Entry(nil, "decimal(38,10)", "-1234567890123456789012345678.0123456789;1", "decimal", "-1234567890123456789012345678.0123456789", "1.0000000000"),
		Entry(nil, "decimal(6,2) zerofill", "1.5;0", "decimal", "1.50", "0.00"),
		Entry(nil, "decimal(65,0)", "12", "decimal", "12"),
		Entry(nil, "double", "0.30000000000000004;1e308;2", "float", "0.30000000000000004", "1e+308", "2.0"),
		Entry(nil, "float", "16777216;0.1", "float", "16777216.0", "0.10000000149011612"),
		Entry(nil, "boolean", "true;false;2", "integer", "1", "0", "2"),
		Entry(nil, "year", "2026", "integer", "2026"),
		Entry(nil, "date", "'0001-01-01';'9999-12-31'", "date", "0001-01-01", "9999-12-31"),
		Entry(nil, "datetime(6)", "'2026-03-29 02:30:00.000001';'2026-10-17'", "timestamp", "2026-03-29T02:30:00.000001", "2026-10-17T00:00:00"),
		Entry(nil, "timestamp(6) NULL", "'2026-10-25 01:30:00.000001+00:00';'2026-10-25 00:30:00+00:00'", "timestamptz",
			"2026-10-25T02:30:00.000001+01:00", "2026-10-25T02:30:00+02:00"),
		Entry(nil, "time", "'-838:59:59'", "text", "-838:59:59"),
		Entry(nil, "text CHARACTER SET latin1", "'00184';'1.50';'';' ';'NULL';'caffè'", "text", "00184", "1.50", "", " ", "NULL", "caffè"),
		Entry(nil, "enum('1', '2')", "'2'", "text", "2"),
		Entry(nil, "json", `'{"a": 9007199254740993}';'null'`, "text", `{"a": 9007199254740993}`, "null"),
		Entry(nil, "varbinary(4)", "x'00ff';''", "text", "AP8=", ""),
	)

	DescribeTable("refuses, with a fix that works,", refuses,
		Entry(nil, "date", "'0000-00-00'", "IF(v = 0, NULL, v)", "∅"),
		Entry(nil, "datetime", "'0000-00-00'", "IF(v = 0, NULL, v)", "∅"),
		Entry(nil, "timestamp NULL", "'0000-00-00'", "IF(v = 0, NULL, v)", "∅"),
		Entry(nil, "date", "'2026-00-00'", "CAST(v AS CHAR)", "2026-00-00"),
		Entry(nil, "decimal(65,30)", "1234567890", "round(v, 10)", "1234567890.0000000000"),
		Entry(nil, "bit(9)", "257", "CAST(v AS UNSIGNED)", "257"),
		Entry(nil, "point", "POINT(1, 2)", "ST_AsText(v)", "POINT(1 2)"),
	)

	It("keeps the type and the other values of a column whose zero dates are made null", func() {
		q.SQL(`CREATE TABLE t (n int, d date, s timestamp NULL); INSERT INTO t VALUES (0, 0, 0), (1, '2026-10-17', '2026-10-26 01:30:00+00:00')`)
		Expect(q.Gives("SELECT IF(d = 0, NULL, d) AS d, IF(s = 0, NULL, s) AS s FROM t ORDER BY n")).To(Equal([]string{
			"d:date|s:timestamptz", "∅|∅", "2026-10-17|2026-10-26T02:30:00+01:00",
		}))
	})

	It("widens an unsigned integer that outgrows 63 bits", func() {
		holding("bigint unsigned", "1;18446744073709551615")
		Expect(q.Gives("SELECT v FROM t WHERE n = 0")).To(Equal([]string{"v:integer", "1"}))
		Expect(q.Gives("SELECT v FROM t WHERE n < 2")).To(Equal([]string{"v:decimal", "1", "18446744073709551615"}))
	})

	It("reads 0 and 1 as a declared boolean, and nothing else", func() {
		holding("boolean", "1;0;2")
		q.With("columns: [{name: v, type: boolean}]")
		Expect(q.Gives("SELECT v FROM t WHERE n <> 2")).To(Equal([]string{"v:boolean", "true", "false", "∅"}))
		q.Asking("SELECT v FROM t").Refuse(`"2"`, "row 3")
	})

	It("keeps the order of a query with a TIMESTAMP", func() {
		holding("timestamp NULL", "'2026-10-17';'2026-10-18'")
		Expect(q.Gives("WITH u AS (SELECT * FROM t) SELECT n, v FROM u ORDER BY n DESC -- newest first")[1:]).To(HaveExactElements("2|∅", HavePrefix("1|"), HavePrefix("0|")))
	})

	It("needs the server to know a zone only if its clocks have changed", func() {
		holding("timestamp NULL", "'2026-10-16 20:00:00+00:00'")
		q.With("timeZone: America/New_York")
		q.Asking("SELECT v FROM t").Refuse("mysql_tzinfo_to_sql")
		q.With("timeZone: Asia/Kolkata")
		Expect(q.Gives("SELECT v, DATE(v) AS d FROM t WHERE n = 0")[1:]).To(ConsistOf("2026-10-17T01:30:00+05:30|2026-10-17"))
	})

	It("keeps the server's dialect, cuts no list short, and refuses a value that the server bent", func() {
		q.SQL(digits)
		Expect(q.Gives(`SELECT 'a' || '\'' AS a, length(group_concat(repeat('x', 999))) AS b, NULL AS c FROM digits`)[1:]).To(ConsistOf("a'|9999|∅"))
		q.With(`parameters: ["p = 1x"]`)
		q.Asking("SELECT d FROM digits WHERE d = $p").Refuse("the server changed a value", "1x")
	})
}
