package sandbox

import (
	"context"

	"daybook.dev/daybook/internal/data/duckdb"
)

// Parser finds the faults of queries whose tables have no known columns yet. It runs none of them.
type Parser struct{ sandbox }

// NewParser returns a Parser that uses db.
func NewParser(db *duckdb.Engine) *Parser { return &Parser{sandbox{Engine: db}} }

// Refusal returns the error with which Prepare would refuse a query over any columns, or nil. Only the names of its
// tables and parameters count.
func (p *Parser) Refusal(ctx context.Context, q Query) error {
	root, err := p.oneSelect(ctx, q.SQL)
	if err != nil {
		return asQueryError(err)
	}
	g := newGuard(q.Tables)
	if err := g.visit(root, nil); err != nil {
		return err
	}
	_, err = statement{uses: g.uses}.bind(q.Parameters)
	return err
}
