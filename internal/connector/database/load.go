package database

import (
	"context"
	"fmt"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

// fitted are rows with the table's columns for them, which were checked to hold every value unchanged.
type fitted struct {
	Rows
	columns []column
}

func (f fitted) capacities() []schema.Capacity {
	return each(f.columns, func(_ int, c column) schema.Capacity { return c.holds })
}

func fit(ctx context.Context, rows Rows, table []column) (fitted, error) {
	columns, err := match(rows.Columns(), table)
	if err != nil {
		return fitted{}, err
	}
	f := fitted{rows, columns}
	return f, rows.Check(ctx, f.capacities())
}

// job is a Load that is being carried out.
type job struct {
	Load
	server
	sql      dialect
	outcome  Outcome
	newTable []column
	// checked are the table's columns, as rows and partitions were fitted to them.
	checked          []column
	rows, partitions fitted
}

// DryRun makes every check of a load that needs no writing, and changes nothing.
func (s *Session) DryRun(ctx context.Context, load Load) (Outcome, error) {
	return s.withJob(ctx, load, func(j *job) error {
		if _, err := j.setupStatements(ctx); err != nil {
			return err
		}
		return j.checkTable(ctx)
	})
}

// Load carries out a load in one transaction, unless the ledger says that it has been made.
func (s *Session) Load(ctx context.Context, load Load) (Outcome, error) {
	return s.withJob(ctx, load, func(j *job) error {
		// Checking every row takes long, and a server may end a transaction that is idle, so it is done before the lock.
		if err := j.prepare(ctx); err != nil || j.outcome.Repeated {
			return err
		}
		if err := j.setUp(ctx); err != nil {
			return err
		}
		// Two loads of one table at once would each miss the other's rows.
		release, err := j.lock(ctx, j.sql.table(j.Table))
		if err != nil {
			return err
		}
		// Another load may have come first.
		if err := j.prepare(ctx); err != nil {
			return err
		}
		if j.outcome.Repeated {
			return release()
		}
		return j.transact(ctx)
	})
}

func (j *job) prepare(ctx context.Context) error {
	if err := j.readLedger(ctx); err != nil || j.outcome.Repeated {
		return err
	}
	return j.checkTable(ctx)
}

func (s *Session) withJob(ctx context.Context, load Load, do func(*job) error) (Outcome, error) {
	j := &job{Load: load, server: s.server, sql: s.server.dialect()}
	err := j.sql.checkNames(append(load.Rows.Columns().Names(), load.Table.Schema, load.Table.Name)...)
	if err != nil {
		return Outcome{}, err
	}
	if schema.Fold(load.Table.Name) == ledgerName || schema.Fold(load.Table.Name) == stageTable {
		return Outcome{}, fault.Permanentf("Daybook itself uses the table %s: choose another name", load.Table.Name)
	}
	if j.Table, err = j.locate(ctx, load.Table); err != nil {
		return Outcome{}, s.secrets.ScrubError(err)
	}
	j.outcome = Outcome{Table: j.Table, Rows: load.Count, Digest: load.Digest}
	if err := do(j); err != nil {
		return Outcome{}, fmt.Errorf("table %s: %w", j.Table, s.secrets.ScrubError(err))
	}
	if j.newTable != nil && !j.outcome.Repeated {
		j.outcome.Created = append(j.outcome.Created, fmt.Sprintf("the table %s (%s)", j.Table,
			list(each(j.newTable, func(_ int, c column) string { return c.name + " " + c.holds.Declared }))))
	}
	return j.outcome, nil
}

// checkTable checks the rows against the existing table, or the one that would be created.
func (j *job) checkTable(ctx context.Context) error {
	table, err := j.describe(ctx, j.Table)
	if err != nil {
		return err
	}
	if j.newTable = nil; len(table) == 0 {
		for _, c := range j.Rows.Columns() {
			table = append(table, j.newColumn(c))
		}
		j.newTable = table
	}
	if slices.Equal(table, j.checked) {
		return nil
	}
	j.checked = table
	if j.rows, err = fit(ctx, j.Rows, table); err != nil || j.Partitions == nil {
		return err
	}
	j.partitions, err = fit(ctx, j.Partitions, table)
	return err
}

func (j *job) transact(ctx context.Context) error {
	for _, step := range []func(context.Context) error{j.createTables, j.begin, j.writeLedger, j.apply} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := j.Gate.Pass(); err != nil {
		return err
	}
	err := j.run(ctx, "COMMIT")
	if fault.IsPermanent(err) {
		j.Gate.Refuse()
	}
	return err
}

func (j *job) run(ctx context.Context, statement string, args ...string) error {
	_, err := j.exec(ctx, statement, args...)
	return err
}

func (j *job) createTables(ctx context.Context) error {
	if j.newTable != nil {
		if err := j.createTable(ctx, j.sql.table(j.Table), j.newTable); err != nil {
			return err
		}
	}
	if staged, keys := j.stage(); keys != nil {
		return j.createStage(ctx, staged.columns, keys)
	}
	return nil
}

// stage returns the rows that are compared with the table's, and by which columns. A new table needs none.
func (j *job) stage() (staged fitted, keys []column) {
	switch {
	case j.newTable != nil:
	case j.Mode == v1alpha1.LoadReplacePartition:
		return j.partitions, j.partitions.columns
	case j.Mode == v1alpha1.LoadMerge:
		for _, key := range j.Keys {
			keys = append(keys, j.rows.columns[j.Rows.Columns().Index(key)])
		}
	}
	return j.rows, keys
}

func (j *job) apply(ctx context.Context) (err error) {
	table := j.sql.table(j.Table)
	staged, keys := j.stage()
	if keys != nil {
		if err := j.send(ctx, stageTable, stageNames(staged.columns), staged); err != nil {
			return err
		}
	}
	switch {
	case j.Mode == v1alpha1.LoadReplace:
		// TRUNCATE would show readers an empty table, or make them wait.
		j.outcome.Removed, err = j.exec(ctx, "DELETE FROM "+table)
	case keys != nil && j.Mode == v1alpha1.LoadMerge:
		return j.merge(ctx, table, staged.columns, keys)
	case keys != nil:
		j.outcome.Removed, err = j.clear(ctx, table, keys)
	}
	if err != nil {
		return err
	}
	return j.send(ctx, table, j.sql.names(j.rows.columns), j.rows)
}
