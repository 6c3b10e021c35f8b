package mysql

func (p *parser) startsQuery() bool {
	return p.is("SELECT") || p.is("WITH") || p.is("TABLE") || p.is("VALUES", "ROW")
}

func (p *parser) query() {
	if p.take("WITH") {
		p.take("RECURSIVE")
		p.list(func() {
			p.name()
			p.optionalArguments()
			p.need("AS")
			p.group(p.query)
		})
	}
	p.term()
	p.afterTerm()
}

func (p *parser) term() {
	switch {
	case p.is("("):
		p.group(p.query)
	case p.take("TABLE"):
		p.path()
	case p.take("VALUES"):
		p.list(func() {
			p.need("ROW")
			p.arguments()
		})
	default:
		p.selection()
	}
}

func (p *parser) afterTerm() {
	for p.ending(); p.takeOneOf("UNION", "INTERSECT", "EXCEPT"); p.ending() {
		p.takeOneOf("ALL", "DISTINCT")
		p.term()
	}
}

// group is parentheses around a query, or else around inner. ((SELECT 1) UNION …) shows itself to be a query only late.
func (p *parser) group(inner func()) {
	p.need("(")
	switch {
	case p.wrong != nil:
	case p.startsQuery():
		p.query()
	case p.is("("):
		inner()
		p.afterTerm()
	default:
		inner()
	}
	p.need(")")
}

var selectOptions = wordsOf(`ALL DISTINCT DISTINCTROW HIGH_PRIORITY STRAIGHT_JOIN SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT
	SQL_CACHE SQL_NO_CACHE SQL_CALC_FOUND_ROWS`)

func (p *parser) selection() {
	for p.need("SELECT"); selectOptions[p.peek(0).upper]; {
		p.at++
	}
	p.list(func() {
		if !p.take("*") {
			p.expression()
			p.alias()
		}
	})
	if p.take("FROM") {
		p.tables()
	}
	if p.take("WHERE") {
		p.expression()
	}
	if p.take("GROUP", "BY", "GROUPING", "SETS") {
		p.arguments()
	} else if p.take("GROUP") {
		p.by()
	}
	if p.take("HAVING") {
		p.expression()
	}
	if p.take("WINDOW") {
		p.list(func() {
			p.name()
			p.need("AS")
			p.arguments()
		})
	}
}

func (p *parser) by() {
	p.need("BY")
	p.list(func() {
		p.expression()
		p.takeOneOf("ASC", "DESC")
	})
	p.take("WITH", "ROLLUP")
}

// ending is the order, the limit and the locks.
func (p *parser) ending() {
	if p.take("ORDER") {
		p.by()
	}
	count := func() { p.must(p.skipIf(p.peek(0).kind == value || p.peek(0).isName(), 1)) }
	if p.take("LIMIT") {
		if count(); p.takeOneOf(",", "OFFSET") {
			count()
		}
	}
	for p.take("FOR", "UPDATE") || p.take("FOR", "SHARE") || p.take("LOCK", "IN", "SHARE", "MODE") {
		if p.take("OF") {
			p.list(p.path)
		}
		if !p.take("NOWAIT") {
			p.take("SKIP", "LOCKED")
		}
	}
}

func (p *parser) tables() { p.list(p.joined) }

// joined lets conditions come late, as in a JOIN b JOIN c ON x ON y.
func (p *parser) joined() {
	p.table()
	for open := 0; ; {
		switch {
		case p.takeJoin():
			p.table()
			open++
		case open > 0 && p.take("ON"):
			p.expression()
			open--
		case open > 0 && p.take("USING"):
			p.arguments()
			open--
		default:
			return
		}
	}
}

func (p *parser) takeJoin() bool {
	from := p.at
	if p.take("NATURAL"); p.takeOneOf("LEFT", "RIGHT") {
		p.take("OUTER")
	} else {
		p.takeOneOf("INNER", "CROSS")
	}
	isJoin := p.takeOneOf("JOIN", "STRAIGHT_JOIN")
	p.must(isJoin || p.at == from)
	return isJoin
}

func (p *parser) table() {
	if p.take("LATERAL"); p.is("(") {
		p.group(p.tables)
	} else {
		p.path()
		p.take("PARTITION")
		p.optionalArguments()
	}
	p.alias()
	p.optionalArguments()
	for p.takeOneOf("USE", "FORCE", "IGNORE") {
		if p.must(p.takeOneOf("INDEX", "KEY")); p.take("FOR") {
			p.must(p.take("JOIN") || p.take("ORDER", "BY") || p.take("GROUP", "BY"))
		}
		p.arguments()
	}
}
