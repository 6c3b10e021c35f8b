package plan

import (
	"time"

	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
)

// ResolveRefresh resolves a Datasource's Plan. With a zero lastRefresh the table has none yet, and
// initialLastRefresh takes its place. Errors are permanent, and worded as at admission.
func (p *Plan) ResolveRefresh(lastRefresh time.Time) (*resolve.Refresh, error) {
	if p.Datasource == nil || p.Datasource.SourceConnection() == "" {
		return nil, fault.Permanentf("the plan is not for a Datasource with a source")
	}
	var f findings.List
	source := p.Connections[p.Datasource.SourceConnection()]
	resolved := resolve.Datasource(&f, p.Datasource, connections.KindOf(&source), p.Limits, p.Run.At, lastRefresh)
	if err := f.Result().Usable(); err != nil {
		return nil, err
	}
	return resolved.Refresh(), nil
}

// ResolveDelivery resolves an Output's Plan. Errors are permanent, and worded as at admission.
func (p *Plan) ResolveDelivery() (*resolve.Delivery, error) {
	if p.Output == nil || len(resolve.Destinations(p.Output)) != 1 {
		return nil, fault.Permanentf("the plan is not for an Output with one destination")
	}
	var f findings.List
	_, on := p.Destination()
	delivery := resolve.Output(&f, p.Output, p.Name, p.Run.At, p.Run.Number, on, nil)
	return delivery, f.Result().Usable()
}
