package infer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/currency"

	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/lazy"
)

// amount parses a number in accounting style: (30.00), 3-, $1,250.00 or 12,50 EUR. It sets the Parser's currency.
func (s *Parser) amount(text []byte, m mark) number {
	a := amountText{rest: text}
	for a.takeSign() || a.takeCurrency() {
		a.rest = tabular.Trim(a.rest)
	}
	if m == point && bytes.Count(a.rest, []byte(",")) > 1 && indianGroups().Match(a.rest) {
		a.rest = bytes.ReplaceAll(a.rest, []byte(","), nil)
	}
	if len(a.rest) == 0 || len(a.rest) == len(text) || !IsDigit(a.rest[len(a.rest)-1]) || !IsDigit(a.rest[0]) && a.rest[0] != markBytes[m] {
		return number{traits: failsToParse}
	}
	n := s.number(a.rest, m)
	if n.traits&(failsToParse|exponential) != 0 {
		return number{traits: failsToParse}
	}
	if n.negative, n.traits = a.negative, n.traits|unusual|notPlain|surelyNumber; a.currency != "" {
		n.traits, s.currency = n.traits|priced, a.currency
	}
	n.traits = n.traits&^notInt64 | s.limits(n)
	return n
}

// indianGroups matches 12,34,567.50.
var indianGroups = lazy.Regexp(`^[1-9]\d?(,\d\d)+,\d{3}(\.\d+)?$`)

// amountText is an amount from which signs and currencies are taken, from the outside in.
type amountText struct {
	rest             []byte
	signed, negative bool
	currency         string
}

var amountSigns = []struct{ before, after string }{{"(", ")"}, {"-", ""}, {"", "-"}, {"\u2212", ""}, {"", "\u2212"}, {"+", ""}}

// takeSign takes only one, since (-3) could be 3 or -3.
func (a *amountText) takeSign() bool {
	for _, sign := range amountSigns {
		rest, opens := bytes.CutPrefix(a.rest, []byte(sign.before))
		if rest, closes := bytes.CutSuffix(rest, []byte(sign.after)); opens && closes && !a.signed {
			a.rest, a.signed, a.negative = rest, true, sign.before != "+"
			return true
		}
	}
	return false
}

func (a *amountText) takeCurrency() bool {
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.Is(unicode.Sc, r) }
	rest := bytes.TrimLeftFunc(a.rest, inName)
	name := a.rest[:len(a.rest)-len(rest)]
	if len(name) == 0 {
		undotted := bytes.TrimSuffix(a.rest, []byte("."))
		rest = bytes.TrimRightFunc(undotted, inName)
		name = undotted[len(rest):]
	} else if _, isShort := currencyAbbreviations[string(name)]; isShort {
		// The point of Rs.500 is no decimal mark.
		rest = bytes.TrimPrefix(rest, []byte("."))
	}
	found := currencyNamed(string(name))
	if found == "" || a.currency != "" && !sameCurrency(a.currency, found) {
		return false
	}
	a.rest, a.currency = rest, moreSpecific(a.currency, found)
	return true
}

// currencyAbbreviations and currencySigns give the ISO code, or the sign where several currencies share one. They are
// fixed lists, since a pattern would also match multiples such as M$ and k€.
var (
	currencyAbbreviations = map[string]string{
		"kr": "kr", "Kr": "kr", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "Fr": "CHF", "SFr": "CHF", "lei": "RON", "Lei": "RON",
		"руб": "RUB", "грн": "UAH", "лв": "BGN", "TL": "TRY", "Rs": "Rs", "Rp": "IDR", "RM": "MYR", "R": "ZAR", "Euro": "EUR", "euro": "EUR",
	}
	currencySigns = map[string]string{
		"US$": "USD", "A$": "AUD", "AU$": "AUD", "C$": "C$", "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "R$": "BRL",
		"MX$": "MXN", "NT$": "TWD", "CN¥": "CNY", "JP¥": "JPY", "RMB": "CNY", "円": "JPY", "元": "元", "원": "KRW", "￥": "¥", "＄": "$",
	}
)

// currencyNamed returns the code or sign of a currency, or "" if the name is not one.
func currencyNamed(name string) string {
	if known := currencyAbbreviations[name] + currencySigns[name]; known != "" || name == "" {
		return known
	}
	if runes := []rune(name); len(runes) == 1 && unicode.Is(unicode.Sc, runes[0]) {
		return name
	}
	if unit, err := currency.ParseISO(name); err == nil && unit != currency.XXX && name == strings.ToUpper(name) {
		return name
	}
	return ""
}

// sameCurrency reports whether two names may stand for one currency, as $ and USD do.
func sameCurrency(a, b string) bool { return a == b || signOf(a) == b || signOf(b) == a }

func signOf(code string) string {
	unit, err := currency.ParseISO(code)
	if err != nil {
		return ""
	}
	return fmt.Sprint(currency.NarrowSymbol(unit))
}

// moreSpecific takes two names for one currency, such as $ and USD, and prefers the code.
func moreSpecific(a, b string) string {
	if a == "" || a != b && signOf(b) == a {
		return b
	}
	return a
}

// price is the first value in a currency.
type price struct {
	example
	Currency string
}

// prices are in file order.
type prices []price

// maxPrices is enough, since no currency has more than two names.
const maxPrices = 3

func (ps prices) takes(name string) bool {
	return len(ps) < maxPrices && !slices.ContainsFunc(ps, func(p price) bool { return p.Currency == name })
}

func (ps prices) merged(others prices) (kept prices) {
	all := slices.Concat(ps, others)
	slices.SortStableFunc(all, func(a, b price) int { return a.Compare(b.Position) })
	for _, p := range all {
		if kept.takes(p.Currency) {
			kept = append(kept, p)
		}
	}
	return kept
}

// single returns the one currency of all values. earlier is that of the table's rows, if they showed one.
func (ps prices) single(earlier string) (string, *objection) {
	name, since := earlier, "the table's rows are"
	for _, p := range ps {
		if name != "" && !sameCurrency(name, p.Currency) {
			return "", &objection{
				example: p.example, reason: fmt.Sprintf("is in %s, while %s in %s", p.Currency, since, name),
				fix: "have the currency sent in a column of its own, or " + fixText,
			}
		}
		if clear := moreSpecific(name, p.Currency); clear != name {
			name, since = clear, p.String()+" is"
		}
	}
	return name, nil
}
