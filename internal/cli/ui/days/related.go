package days

import (
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/report"
)

// Neighbour is an Output that a Datasource feeds, or one of an Output's sources.
type Neighbour struct {
	ID   string
	Feed v1alpha1.Feed
	Days []book.Day
	// Err says why its days cannot be read.
	Err error
}

// Link leads from a day to a Neighbour.
type Link struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	// Day has only a Summary where no one day of the Neighbour answers to this one.
	Day
}

// AreNeighbours reports whether either feed reads the other.
func AreNeighbours(a, b v1alpha1.Feed) bool { return reads(a, b) || reads(b, a) }

func reads(reader, source v1alpha1.Feed) bool {
	output, ok := reader.(*v1alpha1.Output)
	return ok && source.FeedKind() == v1alpha1.KindDatasource && source.GetNamespace() == output.Namespace &&
		slices.Contains(output.SourceNames(), source.GetName())
}

// sharesDays reports whether the Output of the two takes only its own day of the Datasource.
func (c *Calendar) sharesDays(n Neighbour) bool {
	if output, ok := c.Feed.(*v1alpha1.Output); ok {
		return timing.DeliversOneDay(output, n.Feed.GetName())
	}
	output, ok := n.Feed.(*v1alpha1.Output)
	return ok && timing.DeliversOneDay(output, c.Feed.GetName())
}

func (c *Calendar) links(day string) (links []Link) {
	for _, n := range c.Neighbours {
		link := Link{ID: n.ID, Label: reference.To(n.Feed)}
		other, err := New(History{Feed: n.Feed, Days: n.Days, Now: c.Now})
		switch trouble := book.CountTrouble(n.Days); {
		case n.Err != nil:
			link.Summary = n.Err.Error()
		case err != nil:
			link.Summary = err.Error()
		case c.sharesDays(n):
			link.Day = other.cell(other.find(day))
		case trouble > 0:
			link.Summary = "A delivery may hold several days. It has " + report.Count(trouble, "day") + " in trouble."
		default:
			link.Summary = "A delivery may hold several days."
		}
		links = append(links, link)
	}
	return links
}

// reachesOtherDays reports whether a plain repair of one day could load or deliver a Neighbour's other days.
func (c *Calendar) reachesOtherDays() bool {
	return slices.ContainsFunc(c.Neighbours, func(n Neighbour) bool { return !c.sharesDays(n) })
}
