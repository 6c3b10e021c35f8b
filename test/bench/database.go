package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/tools"
)

// inPostgres names the Connection and its Secret.
const inPostgres = "postgres"

// fromPostgres has both read one table, as one login, over TLS on loopback. The server shares their cores.
func (b *bench) fromPostgres() contest {
	const query, memory = "SELECT * FROM sales", 512 << 20
	d := dataset{sales, max(1, b.databaseRows/sales.rows)}
	spec := v1alpha1.DatasourceSpec{Database: &v1alpha1.DatabaseSource{ConnectionRef: v1alpha1.Reference{Name: inPostgres}, Query: query}}
	daybook := entrant{
		name: "Daybook", data: d, parquet: "table/bench/sales/data/*.parquet", memory: memory,
		prepare: func(context.Context) error { return b.startPostgres(d) },
		run: func(ctx context.Context, work string) (cost, error) {
			return b.refresh(ctx, job{spec: spec, tables: filepath.Join(work, "table"), wantRows: d.totalRows(), memory: memory}, work)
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

// startPostgres fills the table sales with a dataset. The first to read it would otherwise pay for its freezing.
func (b *bench) startPostgres(d dataset) (err error) {
	if b.postgres, err = servers.StartPostgres(servers.DatabaseOptions{}); err != nil {
		return err
	}
	if b.database, err = b.postgres.NewDatabase(); err != nil {
		return err
	}
	files, err := filepath.Glob(filepath.Join(b.folderOf(d), "*.csv"))
	if err != nil {
		return err
	}
	script := fmt.Sprintf("SET ROLE %s; BEGIN; CREATE TABLE sales (%s);\n", b.postgres.Username, d.list(func(c column) string { return c.name + " " + c.sqlType }))
	for _, file := range files {
		if file, err = filepath.Abs(file); err != nil {
			return err
		}
		script += fmt.Sprintf("\\copy sales FROM %s (FORMAT csv, HEADER, FREEZE)\n", quoted(file))
	}
	_, err = b.postgres.SQL(b.database, script+"COMMIT; ANALYZE sales; RESET ROLE; CHECKPOINT")
	dir := b.path(secrets, inPostgres)
	return errors.Join(err, os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "username"), []byte(b.postgres.Username), 0o600),
		os.WriteFile(filepath.Join(dir, "password"), []byte(b.postgres.Password), 0o600))
}

func (b *bench) stopPostgres() {
	if b.postgres != nil {
		b.postgres.Stop()
	}
}
