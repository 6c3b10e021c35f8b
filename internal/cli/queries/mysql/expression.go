package mysql

import "strings"

var (
	operators = wordsOf("+ - * / % ^ & | = < > <=> ->> -> <= >= <> != << >> && || := AND OR XOR DIV MOD")
	negatable = wordsOf("LIKE REGEXP RLIKE BETWEEN IN")
	units     = wordsOf(`MICROSECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR SECOND_MICROSECOND MINUTE_MICROSECOND MINUTE_SECOND
		HOUR_MICROSECOND HOUR_SECOND HOUR_MINUTE DAY_MICROSECOND DAY_SECOND DAY_MINUTE DAY_HOUR YEAR_MONTH`)
)

// expression is operands with operators between them. It knows no precedence.
func (p *parser) expression() {
	var lacksAND, hasLIKE bool
	for {
		p.operand()
		p.postfixes()
		p.skipIf(p.is("NOT") && negatable[p.peek(1).upper] || p.is("SOUNDS", "LIKE"), 1)
		word := p.peek(0).upper
		if !p.skipIf(operators[word] || negatable[word] || hasLIKE && word == "ESCAPE", 1) {
			p.must(!lacksAND)
			return
		}
		p.must(word != "IN" || p.is("("))
		lacksAND, hasLIKE = word == "BETWEEN" || lacksAND && word != "AND", hasLIKE || word == "LIKE"
	}
}

func (p *parser) postfixes() {
	for {
		switch {
		case p.take("IS"):
			p.take("NOT")
			p.must(p.takeOneOf("NULL", "TRUE", "FALSE", "UNKNOWN"))
		case p.take("COLLATE"):
			p.must(p.skipIf(p.peek(0).kind == name || p.peek(0).kind == text, 1))
		case p.take("MEMBER", "OF"), p.skipIf(p.is("MEMBER", "("), 1):
			p.arguments()
		default:
			return
		}
	}
}

func (p *parser) operand() {
	switch t := p.peek(0); {
	case p.takeOneOf("+", "-", "~", "!", "NOT", "BINARY"), p.skipIf(p.introducesLiteral(), 1):
		p.operand()
	case p.is("("):
		p.group(func() { p.list(p.expression) })
	case p.take("CASE"):
		p.cases()
	case p.take("INTERVAL"):
		mayBeCall := p.is("(")
		p.expression()
		p.must(p.skipIf(units[strings.TrimPrefix(p.peek(0).upper, "SQL_TSI_")], 1) || mayBeCall)
	case p.take("MATCH"):
		if !p.optionalArguments() {
			p.list(p.path)
		}
		p.need("AGAINST")
		p.arguments()
	case p.skipIf(t.kind == value, 1):
	case t.kind == text && p.peek(1).upper != "." && p.peek(1).upper != "(":
		for p.peek(0).kind == text {
			p.at++
		}
	case p.takeOneOf("LEFT", "RIGHT", "MOD"):
		p.arguments()
	default:
		if p.path(); p.optionalArguments() {
			p.window(t.upper)
		}
	}
}

// introducesLiteral is for DATE '2026-10-17', _utf8mb4 'é' and _binary 0xFF.
func (p *parser) introducesLiteral() bool {
	word, next := p.peek(0).upper, p.peek(1)
	if strings.HasPrefix(word, "_") {
		return next.kind == text || strings.HasPrefix(next.upper, "0X") || strings.HasPrefix(next.upper, "0B")
	}
	return next.kind == text && (word == "DATE" || word == "TIME" || word == "TIMESTAMP")
}

func (p *parser) cases() {
	if !p.is("WHEN") && p.wrong == nil {
		p.expression()
	}
	for p.must(p.is("WHEN")); p.take("WHEN"); {
		p.expression()
		p.need("THEN")
		p.expression()
	}
	if p.take("ELSE") {
		p.expression()
	}
	p.need("END")
}

// window is what may follow a call.
func (p *parser) window(function string) {
	p.skipIf(function == "NTH_VALUE" && (p.is("FROM", "FIRST") || p.is("FROM", "LAST")), 2)
	p.skipIf(p.is("RESPECT", "NULLS") || p.is("IGNORE", "NULLS"), 2)
	if p.take("OVER") && !p.optionalArguments() {
		p.name()
	}
}

func (p *parser) optionalArguments() bool {
	has := p.is("(")
	if has {
		p.arguments()
	}
	return has
}

// arguments may hold nearly anything, since many functions have a syntax of their own, and each release adds some.
func (p *parser) arguments() {
	p.group(func() {
		for p.must(!p.is(",")); p.at < len(p.tokens) && !p.is(")"); {
			switch t := p.peek(0); {
			case p.is("("):
				p.arguments()
			case p.take("ZONE", "INTERVAL"): // It has no unit.
			case p.is("CASE"), p.is("INTERVAL"):
				p.operand()
			default:
				p.at++
				needsMore := t.upper == "," || operators[t.upper] && t.upper != "*"
				p.must(!needsMore || !p.is(",") && !p.is(")"))
			}
		}
	})
}
