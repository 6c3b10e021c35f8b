package sandbox

import (
	"context"

	"daybook.dev/daybook/internal/data/duckdb"
)

// Parser finds the faults of queries whose tables have no known columns yet. It runs none of them.
type Parser struct {
	sandbox
	volatile []string
}

// NewParser returns a Parser that uses db.
func NewParser(ctx context.Context, db *duckdb.Engine) (*Parser, error) {
	p := &Parser{sandbox: sandbox{Engine: db}}
	g, err := p.newGuard(ctx, nil)
	p.volatile = g.volatile
	return p, err
}

// Refusal returns the error with which Check would refuse a query over any columns, or nil. Only the names of its
// tables and parameters count.
func (p *Parser) Refusal(ctx context.Context, q Query) error {
	root, err := p.oneSelect(ctx, q.SQL)
	if err != nil {
		return asQueryError(err)
	}
	g := &guard{volatile: p.volatile}
	for _, t := range q.Tables {
		g.tables = append(g.tables, t.Name)
	}
	if err := g.visit(root, nil); err != nil {
		return err
	}
	_, err = statement{uses: g.uses}.bind(q.Parameters)
	return err
}
