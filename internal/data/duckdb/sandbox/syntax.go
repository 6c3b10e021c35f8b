package sandbox

import (
	"context"

	"daybook.dev/daybook/internal/data/duckdb"
)

// Parser finds the faults of queries whose tables have no known columns yet. It runs none of them.
type Parser struct{ sandbox }

// NewParser returns a Parser that uses db.
func NewParser(ctx context.Context, db *duckdb.Engine) (*Parser, error) {
	p := &Parser{sandbox{Engine: db}}
	return p, p.findVolatile(ctx)
}

// Refusal returns the error with which Check would refuse a query over any columns, or nil. Only the names of its
// tables and parameters count.
func (p *Parser) Refusal(ctx context.Context, q Query) error {
	root, err := p.oneSelect(ctx, q.SQL)
	if err != nil {
		return asQueryError(err)
	}
	uses, err := p.guarded(ctx, root, q.Tables)
	if err == nil {
		_, err = statement{uses: uses}.bind(q.Parameters)
	}
	return err
}
