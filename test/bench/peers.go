package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"daybook.dev/daybook/test/support/tools"
)

const peerFile = "out.parquet"

func timedPeer(ctx context.Context, name string, args ...string) (cost, error) {
	program, err := tools.Peer(name)
	if err != nil {
		return cost{}, err
	}
	return timed(ctx, program, args...)
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (s shape) list(item func(column) string) string {
	items := make([]string, len(s.columns))
	for i, c := range s.columns {
		items[i] = item(c)
	}
	return strings.Join(items, ", ")
}

func (s shape) types() string {
	return "{" + s.list(func(c column) string { return c.name + ": " + quoted(c.sqlType) }) + "}"
}

func typedCSV(d dataset, folder string) string { return typedFiles(d, folder+"/*.csv") }

func typedFiles(d dataset, glob string) string {
	return fmt.Sprintf(`read_csv(%s, auto_detect = false, header = true, quote = '"', escape = '"', columns = %s%s)`, quoted(glob), d.types(), d.csvOptions)
}

// dataFiles reads a table that has had one commit.
func dataFiles(tables, name string) string {
	return "read_parquet(" + quoted(filepath.Join(tables, "bench", name, "data/*.parquet")) + ")"
}

// copying has DuckDB write a file in the format of its name. Its Parquet is Snappy.
func copying(query, file, options string) func(context.Context, string) (cost, error) {
	return func(ctx context.Context, work string) (cost, error) {
		return timedPeer(ctx, "duckdb", "-c", fmt.Sprintf("COPY (%s) TO %s %s", query, quoted(filepath.Join(work, file)), options))
	}
}

func copyingWithDuckDB(name string, d dataset, from string) entrant {
	return entrant{name: name, data: d, result: peerFile, run: copying("FROM "+from, peerFile, "")}
}

// duckDB finds the types by itself, as Daybook does.
func duckDB(d dataset, folder string) entrant {
	return copyingWithDuckDB("DuckDB CLI", d, "read_csv("+quoted(folder+"/*.csv")+")")
}

func typedDuckDB(d dataset, folder string) entrant {
	return copyingWithDuckDB("DuckDB CLI, told the types", d, typedCSV(d, folder))
}

// The ways in which Polars reads the files of a glob. It is told that postcodes are text, or it would drop their zeros.
const (
	scanCSV   = `pl.scan_csv(files, schema_overrides={"postcode": pl.String, "day": pl.Date})`
	scanJSON  = `pl.scan_ndjson(files, schema_overrides={"day": pl.Date})`
	readExcel = `pl.concat(map(pl.read_excel, sorted(glob.glob(files)))).lazy()`
)

func (b *bench) polars(d dataset, scan, extension string) entrant {
	script := "import glob, sys, polars as pl\nfiles = sys.argv[1]\n" + scan + `.sink_parquet(sys.argv[2], compression="snappy")`
	return entrant{name: "Polars", data: d, result: peerFile, run: func(ctx context.Context, work string) (cost, error) {
		return timedPeer(ctx, "python", "-c", script, b.folderOf(d)+"/*"+extension, filepath.Join(work, peerFile))
	}}
}

func (b *bench) afterRclone(d dataset, convert func(dataset, string) entrant) entrant {
	remote := fmt.Sprintf(":sftp,host=%s,port=%d,user=%s,shell_type=none,disable_hashcheck:%s", b.sftp.Host, b.sftp.Port, b.sftp.User, d.folder())
	return entrant{name: "rclone, then the " + convert(d, "").name, data: d, result: peerFile, run: func(ctx context.Context, work string) (cost, error) {
		local := filepath.Join(work, "copied")
		fetching, err := timedPeer(ctx, "rclone", "copy", remote, local, "--config=", "--sftp-key-file="+b.path(secrets, overSFTP, "ssh-privatekey"),
			"--transfers=8", "--sftp-chunk-size=255k", "--inplace", "--no-check-dest")
		if err != nil {
			return cost{}, err
		}
		converting, err := convert(d, local).run(ctx, work)
		return fetching.then(converting), err
	}}
}

// checkRows compares the count and a sum of the rows' hashes with those of the files, read with the right types.
func (b *bench) checkRows(ctx context.Context, d dataset, glob string) error {
	program, err := tools.Peer("duckdb")
	if err != nil {
		return err
	}
	digest := "SELECT count(*), sum(hash(" + d.list(func(c column) string { return c.name + "::" + c.sqlType }) + ")) FROM "
	result := "read_parquet(" + quoted(glob) + ")"
	if filepath.Ext(glob) == ".csv" {
		result = fmt.Sprintf(`read_csv(%s, all_varchar = true, header = true, delim = ',', quote = '"', escape = '"'%s)`, quoted(glob), d.csvOptions)
	}
	cmd := exec.CommandContext(ctx, program, "-csv", "-noheader")
	// With 2,000 columns this is too long for an argument.
	cmd.Stdin = strings.NewReader(digest + typedCSV(d, b.folderOf(d)) + ";" + digest + result + ";")
	said, err := cmd.CombinedOutput()
	lines := bytes.Fields(said)
	if err != nil || len(lines) != 2 || !bytes.Equal(lines[0], lines[1]) || !bytes.HasPrefix(said, fmt.Append(nil, d.totalRows(), ",")) {
		return fmt.Errorf("its rows are not the files' %d. Their counts and digests are:\n%s", d.totalRows(), said)
	}
	return nil
}
