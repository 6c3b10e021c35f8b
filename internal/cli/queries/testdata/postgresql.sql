SELECT id, total::numeric(12,2), CAST(placed_at AS date) FROM orders WHERE placed_at >= $day AND placed_at < $day_end;
WITH RECURSIVE t(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM t WHERE n < 9) SEARCH DEPTH FIRST BY n SET o CYCLE n SET c USING p SELECT * FROM t
WITH a AS MATERIALIZED (SELECT 1), b AS NOT MATERIALIZED (TABLE a) SELECT * FROM a, b
SELECT j->'a'->>'b', j #>> '{a,0}', j @> '{}', j ? 'k', j ?| array['a'], j @? '$.a', j @@ '$.a > 1', j #- '{a}' FROM t
SELECT at AT TIME ZONE 'Europe/Rome', at AT LOCAL, $day::date - INTERVAL '1 day', INTERVAL '1:30' HOUR TO MINUTE FROM t
SELECT * FROM a LEFT JOIN LATERAL (SELECT * FROM b WHERE b.id = a.id LIMIT 1) l ON true FULL OUTER JOIN c USING (id) AS u
SELECT * FROM t FOR SHARE OF t SKIP LOCKED
SELECT * FROM t FOR NO KEY UPDATE NOWAIT
SELECT DISTINCT ON (a) a, b FROM ONLY t ORDER BY a, b DESC NULLS LAST, c USING < OFFSET 5 ROWS FETCH FIRST 3 ROWS WITH TIES
SELECT count(*) FILTER (WHERE a ILIKE ANY ($list)), percentile_cont(0.5) WITHIN GROUP (ORDER BY b) FROM t GROUP BY DISTINCT ROLLUP (a, b), GROUPING SETS ((), (c))
SELECT sum(a) OVER (w GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES) FROM t WINDOW w AS (ORDER BY b)
SELECT (ARRAY[1,2])[1:2], ROW(1,2), (r).*, a IS NOT DISTINCT FROM b, a BETWEEN SYMMETRIC 2 AND 1, a SIMILAR TO 'x%', a ISNULL FROM t
SELECT * FROM t TABLESAMPLE BERNOULLI (1) REPEATABLE (7), unnest(a, b) WITH ORDINALITY AS u(x, y, n), ROWS FROM (f() AS (a int), g()) r
SELECT * FROM t, JSON_TABLE(j, '$[*]' COLUMNS (n FOR ORDINALITY, a int PATH '$.a', NESTED PATH '$.b[*]' COLUMNS (b text PATH '$'))) x
SELECT JSON_VALUE(j, '$.a' RETURNING int DEFAULT 0 ON ERROR), JSON_OBJECT('a': 1), j IS JSON OBJECT WITH UNIQUE KEYS FROM t
SELECT xmlelement(name a, xmlattributes(b AS c)), x.* FROM t, XMLTABLE('/r' PASSING d COLUMNS a int PATH '@a') x
SELECT $$it's $day$$, $q$a$q$, E'it\'s', U&'d\0061t', B'01', 0xFF, 1_000, "Größe", a COLLATE "C" /* a /* nested */ comment */ FROM t -- end
SELECT a OPERATOR(pg_catalog.+) 1, v <-> w, |/ 25, f(a => 1), format('%s', VARIADIC b), 1 year2, 2 desc FROM t
SELECT substring(a FROM 1 FOR 2), trim(BOTH 'x' FROM a), extract(epoch FROM at), overlay(a PLACING 'x' FROM 1), (a, b) OVERLAPS (c, d) FROM t
(SELECT 1 ORDER BY 1) INTERSECT ALL (SELECT 2) EXCEPT VALUES (3) LIMIT ALL
SELECT FROM (SELECT 1) LIMIT $rows
TABLE sales.orders
