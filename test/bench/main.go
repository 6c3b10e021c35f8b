// Command bench times refreshes and deliveries beside rclone, the DuckDB CLI, Polars and psql, and prints the table of docs/operations/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/tools"
)

// bench is what all the contests share.
type bench struct {
	dir     string
	runs    int
	verbose bool
	sftp    *servers.SFTP
	// worker is the program, and tables the folder in dir for the tables that it keeps between runs.
	worker, tables string
	// started numbers Daybook's Runs.
	started int64
	// These servers are started by the first contest that needs them.
	postgres         *servers.Database
	minio            *servers.MinIO
	database, bucket string
	databaseRows     int
}

func main() {
	b := &bench{tables: "tables"}
	flag.StringVar(&b.worker, "worker", filepath.Join(tools.Root(), "bin", "worker"), "the program to time, or a script that runs it under a profiler")
	flag.BoolVar(&b.verbose, "v", false, "print each run, with its processor time")
	flag.IntVar(&b.runs, "runs", 3, "how often each program runs")
	flag.StringVar(&b.dir, "dir", "", "a folder that keeps the generated files for another time; by default a temporary one. It needs 24 GB.")
	flag.IntVar(&b.databaseRows, "database-rows", 5_000_000, "how many rows are read from PostgreSQL, in steps of 200,000")
	only := flag.String("only", "", "a regular expression for the names of the contests to hold")
	earlier := flag.String("earlier", "", "the worker of an earlier commit, to time in place of the peers")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *only, *earlier)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, only, earlier string) error {
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "daybook-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	if b.sftp, err = servers.StartSFTP(servers.SFTPOptions{Dir: b.path(inbox)}); err != nil {
		return err
	}
	defer b.stopServers()
	if err := b.writeSecret(overSFTP, map[string]string{"username": b.sftp.User, "ssh-privatekey": string(b.sftp.PrivateKey)}); err != nil {
		return err
	}
	fmt.Println("| Work | Daybook | Beside | Ratio | Goal |\n|---|---|---|---|---|")
	contests := slices.Concat(b.contests(), b.otherFormats(), b.byKey(), b.deliveries(), []contest{b.fromPostgres(), b.intoPostgres()}, b.atTheLimits())
	if earlier != "" {
		contests = b.against(earlier)
	}
	for _, c := range contests {
		if !chosen.MatchString(c.name) {
			continue
		}
		if err := b.hold(ctx, c); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

func (b *bench) stopServers() {
	b.sftp.Stop()
	if b.postgres != nil {
		b.postgres.Stop()
	}
	if b.minio != nil {
		b.minio.Stop()
	}
}
