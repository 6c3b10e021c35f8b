package database

import (
	"context"
	"encoding/json"
	"strconv"
)

// updateInOrder runs an UPDATE that joins the stage. A hash join that outgrows work_mem gives its rows in batches, and
// each batch then reads and writes pages all over the table and its indexes. The planner does not count those, so it is
// made to take the rows in order, unless that costs it more than a page for each row.
func (p *postgres) updateInOrder(ctx context.Context, update string) error {
	large, err := p.query(ctx, `SELECT reltuples FROM pg_class
		WHERE oid = $1::regclass AND pg_relation_size(oid) > pg_size_bytes(current_setting('work_mem'))`, stageTable)
	if err != nil {
		return err
	}
	if len(large) == 0 {
		_, err = p.exec(ctx, update)
		return err
	}
	rows, err := strconv.ParseFloat(large[0][0], 64)
	if err != nil {
		return err
	}
	const withoutHash, asBefore = "SET LOCAL enable_hashjoin = off", "SET LOCAL enable_hashjoin TO DEFAULT"
	usual, err := p.costOf(ctx, update)
	if err != nil {
		return err
	}
	if _, err = p.exec(ctx, withoutHash); err != nil {
		return err
	}
	ordered, err := p.costOf(ctx, update)
	statements := []string{update, asBefore}
	if ordered > usual+rows {
		statements = []string{asBefore, update}
	}
	for i := 0; err == nil && i < len(statements); i++ {
		_, err = p.exec(ctx, statements[i])
	}
	return err
}

// costOf returns the planner's estimate, whose unit is the reading of one page.
func (p *postgres) costOf(ctx context.Context, statement string) (cost float64, _ error) {
	rows, err := p.query(ctx, "EXPLAIN (FORMAT json) "+statement)
	if err != nil {
		return 0, err
	}
	var plans []struct {
		Plan struct {
			Cost float64 `json:"Total Cost"`
		}
	}
	// A rule may put other statements, or none, in its place. One that has no plan is listed as a text, and costs nothing.
	_ = json.Unmarshal([]byte(rows[0][0]), &plans)
	for _, one := range plans {
		cost += one.Plan.Cost
	}
	return cost, nil
}
