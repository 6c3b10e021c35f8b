package days

import (
	"fmt"
	"strings"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/protocol/report"
)

// Future is the state of a day after today of which the book knows nothing.
const Future book.State = "Future"

// Day is one cell.
type Day struct {
	Date      string     `json:"date"`
	State     book.State `json:"state"`
	InTrouble bool       `json:"inTrouble"`
	Summary   string     `json:"summary"`
	// Rows were read for the day, or delivered.
	Rows int64 `json:"rows"`
}

func (c *Calendar) cell(d book.Day) Day {
	cell := Day{Date: d.Date, State: d.State, InTrouble: d.InTrouble(), Rows: d.Rows}
	if d.State == book.Unknown && d.Date > c.today() {
		cell.State, cell.Summary = Future, "This day is yet to come."
		return cell
	}
	cell.Summary = c.Summary(d)
	return cell
}

// Summary says how a day stands, and how many rows it has.
func (c *Calendar) Summary(d book.Day) string {
	return strings.TrimSpace(c.standing(d) + " " + c.amount(d))
}

func (c *Calendar) standing(d book.Day) string {
	switch {
	case d.Uncertain:
		return "It is not known whether a delivery went."
	case d.Stuck:
		return "Its Run is held up."
	case d.State == book.Pending:
		return "Its Run has not ended."
	case d.State == book.StateFailed:
		return "The last try failed."
	case d.State == book.StateOutdated:
		return "Its rows have changed since they were delivered."
	case d.State == book.StateSkipped:
		return "Nothing is expected for it."
	case d.State == book.Unknown:
		return "The book has no record of it."
	case d.State == book.Complete:
		return ""
	case c.isOutput() && d.State == book.Missing:
		return "A delivery is owed."
	case c.isOutput():
		return "It was delivered while its sources lacked values."
	case len(d.Names) == 0 && !d.Cut && d.State == book.Missing:
		return "Nothing was loaded."
	default:
		return "It lacks " + report.Count(d.Missing, "value") + "."
	}
}

func (c *Calendar) amount(d book.Day) string {
	rows := report.Count(d.Rows, "row")
	switch {
	case d.Revision > 1:
		return fmt.Sprintf("Delivered: %s, as revision %d.", rows, d.Revision)
	case d.Revision == 1:
		return "Delivered: " + rows + "."
	case !c.isOutput() && (d.Rows > 0 || d.State == book.Complete):
		return "Read: " + rows + "."
	default:
		return ""
	}
}
