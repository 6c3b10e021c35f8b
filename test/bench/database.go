package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/tools"
)

// fromPostgres has both read one table, as one login, over TLS on loopback. The server shares their cores.
func (b *bench) fromPostgres() contest {
	const query = "SELECT * FROM sales"
	d := dataset{sales, max(1, b.databaseRows/sales.rows)}
	spec := v1alpha1.DatasourceSpec{Database: &v1alpha1.DatabaseSource{ConnectionRef: v1alpha1.Reference{Name: inPostgres}, Query: query}}
	daybook := entrant{
		name: "Daybook", data: d, result: newTable,
		prepare: func(context.Context) error { return b.fillPostgres("sales", d, "") },
		run: func(ctx context.Context, work string) (cost, error) {
			return b.refresh(ctx, job{spec: spec, tables: filepath.Join(work, "table"), wantRows: d.totalRows(), memory: memoryGoal}, work)
		},
	}
	psql := entrant{name: "`psql \\copy` to a file", data: d, run: func(ctx context.Context, work string) (cost, error) {
		program, err := tools.Destination("psql")
		if err != nil {
			return cost{}, err
		}
		server, out := b.postgres, filepath.Join(work, "out.csv")
		spent, err := timed(ctx, program, "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--command", fmt.Sprintf(`\copy (%s) TO %s CSV`, query, quoted(out)),
			fmt.Sprintf("host=%s port=%d dbname=%s user=%s password=%s sslmode=require", server.Host, server.Port, b.database, server.Username, server.Password))
		if err != nil {
			return cost{}, err
		}
		return spent, checkCopy(out, b.folderOf(d), d)
	}}
	return contest{fmt.Sprintf("PostgreSQL to table, %d rows", d.totalRows()), daybook, []rival{{psql, 2}}}
}

// checkCopy compares a copy's size with that of the dataset's files, less their headers.
func checkCopy(path, folder string, d dataset) error {
	files, err := filepath.Glob(filepath.Join(folder, "*.csv"))
	header := strings.ReplaceAll(d.list(func(c column) string { return c.name }), " ", "") + "\n"
	missing := -int64(len(files) * len(header))
	for i, file := range append(files, path) {
		info, err := os.Stat(file)
		if err != nil {
			return err
		}
		if missing += info.Size(); i == len(files) {
			missing -= 2 * info.Size()
		}
	}
	if err == nil && missing != 0 {
		err = fmt.Errorf("its file lacks %d bytes", missing)
	}
	return err
}

// intoPostgres compares the server's processor time for two sizes of a Merge, whose keys the table already holds.
func (b *bench) intoPostgres() contest {
	merging := func(name string, d dataset) entrant {
		to := &v1alpha1.DatabaseDestination{ConnectionRef: v1alpha1.Reference{Name: inPostgres}, Table: d.folder(), Mode: v1alpha1.LoadMerge, Keys: []string{"id"}}
		e := export{data: d, spec: v1alpha1.OutputSpec{Database: to}, wantRows: d.totalRows()}
		merge := b.delivering(name, e, "")
		merge.run = func(ctx context.Context, work string) (cost, error) {
			if err := b.fillPostgres(to.Table, d, ", PRIMARY KEY (id)"); err != nil {
				return cost{}, err
			}
			before, err := b.postgresTime()
			spent, deliverErr := b.deliver(ctx, e, work)
			after, afterErr := b.postgresTime()
			spent.time = after - before
			return spent, errors.Join(err, deliverErr, afterErr)
		}
		return merge
	}
	return contest{
		"PostgreSQL `Merge` of 2,000,000 rows, the server's processor time", merging("Daybook", dataset{sales, 10}),
		[]rival{{merging("of 200,000", dataset{sales, 1}), 12}},
	}
}

// postgresTime is the processor time of the sessions that have ended, which Linux adds up in their parent.
func (b *bench) postgresTime() (time.Duration, error) {
	const childrenUser, childrenSystem, tick = 15, 16, 10 * time.Millisecond
	pid, err := b.postgres.SQL("", `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1), pg_sleep(0.2)`)
	if err != nil {
		return 0, err
	}
	stat, err := os.ReadFile(filepath.Join("/proc", strings.TrimSpace(pid), "stat"))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat))
	var user, system int64
	_, err = fmt.Sscan(fields[childrenUser]+" "+fields[childrenSystem], &user, &system)
	return time.Duration(user+system) * tick, err
}

// fillPostgres makes a table of a dataset. The first to read it would otherwise pay for its freezing.
func (b *bench) fillPostgres(table string, d dataset, constraints string) error {
	files, err := filepath.Glob(filepath.Join(b.folderOf(d), "*.csv"))
	if err := cmp.Or(err, b.startPostgres()); err != nil {
		return err
	}
	script := fmt.Sprintf("SET ROLE %s; DROP TABLE IF EXISTS %s; BEGIN; CREATE TABLE %[2]s (%s%s) WITH (autovacuum_enabled = off);\n",
		b.postgres.Username, table, d.list(func(c column) string { return c.name + " " + c.sqlType }), constraints)
	for _, file := range files {
		if file, err = filepath.Abs(file); err != nil {
			return err
		}
		script += fmt.Sprintf("\\copy %s FROM %s (FORMAT csv, HEADER, FREEZE)\n", table, quoted(file))
	}
	_, err = b.postgres.SQL(b.database, script+"COMMIT; ANALYZE "+table+"; RESET ROLE; CHECKPOINT")
	return err
}

func (b *bench) startPostgres() (err error) {
	if b.postgres != nil {
		return nil
	}
	if b.postgres, err = servers.StartPostgres(servers.DatabaseOptions{}); err != nil {
		return err
	}
	b.database, err = b.postgres.NewDatabase()
	return errors.Join(err, b.writeSecret(inPostgres, map[string]string{"username": b.postgres.Username, "password": b.postgres.Password}))
}
