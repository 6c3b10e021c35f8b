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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
)

// The Connections, and where their Secret is mounted.
const (
	onVolume, overSFTP = "volume", "sftp"
	secrets, login     = "secrets", "login"
)

func (b *bench) writeLogins() error {
	dir := b.path(secrets, login)
	return errors.Join(os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "username"), []byte(b.sftp.User), 0o600),
		os.WriteFile(filepath.Join(dir, "ssh-privatekey"), b.sftp.PrivateKey, 0o600))
}

func wholeFolder(d dataset, connection string) v1alpha1.DatasourceSpec {
	return v1alpha1.DatasourceSpec{Files: &v1alpha1.FilesSource{ConnectionRef: v1alpha1.Reference{Name: connection}, Folder: d.folder(), Pattern: "*.csv"}}
}

func (b *bench) snapshot(d dataset, connection string) entrant {
	return entrant{name: "Daybook", data: d, parquet: "table/bench/sales/data/*.parquet", run: func(ctx context.Context, work string) (cost, error) {
		return b.refresh(ctx, job{spec: wholeFolder(d, connection), tables: filepath.Join(work, "table"), wantRows: d.totalRows()}, work)
	}}
}

func (b *bench) unchanged(d dataset) entrant {
	j := job{spec: wholeFolder(d, onVolume), tables: b.path(b.tables, "unchanged"), wantRows: d.totalRows()}
	return entrant{
		name: "Daybook", data: d,
		prepare: func(ctx context.Context) error { return b.startTable(ctx, j) },
		run:     func(ctx context.Context, work string) (cost, error) { return b.refresh(ctx, j, work) },
	}
}

// appendTo reads, each time, a new day and the two before it. The Runs are forced, so that all three are read.
func (b *bench) appendTo(days int, keys []string) entrant {
	d := dataset{sales, days + b.runs}
	jobFor := func(from, to int, keys ...string) job {
		spec := wholeFolder(d, onVolume)
		spec.Mode, spec.Keys, spec.Files.Pattern = v1alpha1.ModeAppend, keys, "sales_{day:yyyyMMdd}.csv"
		day := func(n int) string { return firstDay.AddDate(0, 0, n).Format(time.DateOnly) }
		spec.Variables = []string{fmt.Sprintf("day = %s .. %s", day(from), day(to))}
		return job{spec: spec, force: true, tables: b.path(b.tables, fmt.Sprint(days)), wantRows: int64(to * d.rows)}
	}
	held := days
	return entrant{
		name: "Daybook", data: d,
		prepare: func(ctx context.Context) error { return b.startTable(ctx, jobFor(0, days, "_file")) },
		run: func(ctx context.Context, work string) (cost, error) {
			held++
			return b.refresh(ctx, jobFor(held-3, held, keys...), work)
		},
	}
}

// night comes after as many real ones as make it the nth. Each reads a new day of 25 stores, and finds two days unchanged.
// The files are small, so that the table's and the book's own costs show.
func (b *bench) night(nth int) entrant {
	const window, stores = 3, 25
	d, names := dataset{smallSales, nth + b.runs + window}, make([]string, stores)
	for i := range names {
		names[i] = fmt.Sprint("S", i)
	}
	spec := wholeFolder(d, onVolume)
	spec.Mode, spec.Keys, spec.Schedule, spec.Files.Pattern = v1alpha1.ModeAppend, []string{"_file"}, "0 0 * * *", "{store}/sales_{day:yyyyMMdd}.csv"
	spec.Variables = []string{"store = " + strings.Join(names, ", "), fmt.Sprintf("day = today-%d .. today", window)}
	// The nights pass within minutes, and their snapshots must expire all the same.
	spec.Table.Retention, spec.Timeout = "2s", "1s"
	j, days := job{spec: spec, tables: b.path(b.tables, fmt.Sprint("nights", nth)), book: &v1alpha1.BookStatus{}}, window-1
	next := func(ctx context.Context, work string) (cost, error) {
		days++
		j.at, j.wantRows = firstDay.AddDate(0, 0, days), int64(days*stores*d.rows)
		return b.refresh(ctx, j, work)
	}
	return entrant{name: "Daybook", data: d, run: next, prepare: func(ctx context.Context) error {
		err := errors.Join(os.RemoveAll(j.tables), b.copyForStores(d, names))
		for n := 1; n < nth && err == nil; n++ {
			_, err = b.runOnce(ctx, entrant{run: next}, false)
		}
		return err
	}}
}

// job is a refresh, the folder that stands for the tables' claim, and how many rows the table must then have.
type job struct {
	spec     v1alpha1.DatasourceSpec
	force    bool
	tables   string
	wantRows int64
	// memory is the limit of the pod, if it is not the default.
	memory int64
	// at defaults to now. book, if set, is kept from one refresh to the next, as the controller keeps it.
	at   time.Time
	book *v1alpha1.BookStatus
}

func (b *bench) startTable(ctx context.Context, j job) error {
	if err := os.RemoveAll(j.tables); err != nil {
		return err
	}
	_, err := b.runOnce(ctx, entrant{run: func(ctx context.Context, work string) (cost, error) { return b.refresh(ctx, j, work) }}, false)
	return err
}

// refresh runs the worker as a Job's pod does, with the default memory limit.
func (b *bench) refresh(ctx context.Context, j job, work string) (cost, error) {
	frozen, err := b.freeze(j)
	if err != nil {
		return cost{}, err
	}
	planFile, reportFile := filepath.Join(work, handover.PlanFile), filepath.Join(work, "report")
	if err := errors.Join(os.WriteFile(planFile, frozen, 0o600), os.MkdirAll(j.tables, 0o755),
		os.Symlink(j.tables, filepath.Join(work, v1alpha1.DefaultTableClaim)), os.Symlink(b.path(inbox), filepath.Join(work, inbox))); err != nil {
		return cost{}, err
	}
	var args []string
	for name, value := range map[string]string{
		handover.FlagPlan: planFile, handover.FlagPlanHash: handover.Hash(frozen), handover.FlagReport: reportFile,
		handover.FlagSecrets: b.path(secrets), handover.FlagClaims: work, handover.FlagScratch: work, handover.FlagMemoryLimit: fmt.Sprint(cmp.Or(j.memory, 1<<30)),
	} {
		args = append(args, "--"+name+"="+value)
	}
	spent, err := timed(ctx, b.worker, args...)
	if err != nil {
		return cost{}, err
	}
	message, err := os.ReadFile(reportFile)
	if err != nil {
		return cost{}, err
	}
	ended, err := report.Decode(string(message))
	if err == nil && (ended.Result.Table == nil || ended.Result.Table.Rows != j.wantRows) {
		err = fmt.Errorf("the table should have %d rows: %s", j.wantRows, message)
	}
	if err == nil && j.book != nil && (ended.Result.Page != nil || b.tables != earlierTables) { // An earlier worker may keep no book.
		_, err = book.Receive(j.book, ended.Result.Page, timing.Values(&j.spec, resolve.Limits{}.OrDefault(), j.at))
	}
	return spent, err
}

func (b *bench) freeze(j job) ([]byte, error) {
	b.refreshes++
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "bench", Name: name, UID: types.UID(name)}
	}
	now := metav1.NewTime(cmp.Or(j.at, time.Now()))
	run := &v1alpha1.Run{
		ObjectMeta: named(fmt.Sprint("run-", b.refreshes)),
		Spec:       v1alpha1.RunSpec{DatasourceRef: &v1alpha1.Reference{Name: "sales"}, At: &now, Force: j.force},
	}
	world := check.World{
		At:          now.Time,
		Datasources: map[string]*v1alpha1.Datasource{"sales": {ObjectMeta: named("sales"), Spec: j.spec}},
		Connections: map[string]*v1alpha1.Connection{
			onVolume: {ObjectMeta: named(onVolume), Spec: v1alpha1.ConnectionSpec{Volume: &v1alpha1.VolumeConnection{ClaimName: inbox}}},
			overSFTP: {ObjectMeta: named(overSFTP), Spec: v1alpha1.ConnectionSpec{
				SecretRef: &v1alpha1.Reference{Name: login},
				SFTP:      &v1alpha1.SFTPConnection{Host: b.sftp.Host, Port: int32(b.sftp.Port), HostKeys: b.sftp.HostKeys},
			}},
		},
	}
	if b.postgres != nil {
		world.Connections[inPostgres] = &v1alpha1.Connection{ObjectMeta: named(inPostgres), Spec: b.postgres.Connection(b.database, inPostgres)}
	}
	p, err := plan.Freeze(run, b.refreshes, world)
	if err != nil {
		return nil, err
	}
	if j.book != nil {
		p.Book.FeedUID, p.Book.Cursor = "sales", j.book.Cursor
	}
	return p.Marshal()
}
