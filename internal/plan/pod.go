package plan

import (
	"maps"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/connections"
)

// Secrets returns the names of the Secrets that the Run's pod must mount, sorted.
func (p *Plan) Secrets() []string {
	var names []string
	for _, name := range p.Reached() {
		if c := p.Connections[name]; c.SecretRef != nil {
			names = append(names, c.SecretRef.Name)
		}
	}
	if ds := p.Datasource; ds != nil && ds.Files != nil && ds.Files.Decrypt != nil && !p.OnlyKeepsBook() {
		names = append(names, ds.Files.Decrypt.SecretRef.Name)
	}
	if p.Output != nil && p.Output.SigningSecret() != "" && !p.OnlyKeepsBook() && p.Run.Show == nil && p.Run.Task != v1alpha1.TaskNotify {
		names = append(names, p.Output.SigningSecret())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Claim is a PersistentVolumeClaim that a Run's pod must mount.
type Claim struct {
	Name     string
	ReadOnly bool
}

// Claims returns the claims that the Run's pod must mount, sorted. Each is read-only unless the Run
// writes there, which a dry run never does.
func (p *Plan) Claims() []Claim {
	written := map[string]bool{}
	use := func(c v1alpha1.ConnectionSpec, writes bool) {
		if c.Volume != nil {
			written[c.Volume.ClaimName] = written[c.Volume.ClaimName] || writes && !p.Run.DryRun
		}
	}
	for _, name := range p.Reached() {
		use(p.Connections[name], false)
	}
	for _, table := range p.Tables {
		// An Output's journal may be beside any of its tables, until the cluster knows where.
		use(p.Store(table), p.Book.Store == nil)
	}
	if journal := p.Book.Store; journal != nil {
		use(p.Store(Table{Connection: journal.Connection}), true)
	}
	if p.Output != nil && !p.OnlyKeepsBook() {
		_, destination := p.Destination()
		use(destination, true)
	}
	var claims []Claim
	for _, name := range slices.Sorted(maps.Keys(written)) {
		claims = append(claims, Claim{Name: name, ReadOnly: !written[name]})
	}
	return claims
}

// Shards returns how many pods share the Run's work. A dry run or a task always uses one.
func (p *Plan) Shards() int {
	if p.Datasource == nil || p.Run.DryRun {
		return 1
	}
	// A Snapshot's repair reads all of its files again.
	if task := p.Run.Task; task != "" && (task != v1alpha1.TaskRepair || p.Datasource.ModeOrDefault() != v1alpha1.ModeSnapshot) {
		return 1
	}
	return p.Datasource.Worker.ShardsOrDefault()
}

// ShardsAtOnce returns how many of them may run together. Each takes a slot on every Connection that is Occupied.
func (p *Plan) ShardsAtOnce() int {
	if p.MinInterval() > 0 {
		// Pods share no clock, so they must run one at a time to keep their requests apart.
		return 1
	}
	width := p.Shards()
	for _, name := range p.Occupied() {
		if slots := connections.Slots(new(p.Connections[name])); slots > 0 {
			width = min(width, slots)
		}
	}
	return width
}

// Occupied returns the names of the Connections on which the Run takes slots, sorted. A catalog is used for a moment,
// and by many feeds, so it counts only where its Connection states a limit.
func (p *Plan) Occupied() []string {
	return slices.DeleteFunc(p.Reached(), func(name string) bool {
		if p.Datasource == nil || p.Datasource.Table.CatalogConnection() != name {
			return false
		}
		isSource := p.Datasource.SourceConnection() == name && !p.OnlyKeepsBook()
		return !isSource && (p.Run.DryRun || p.Connections[name].MaxConcurrentRuns == nil)
	})
}

// MinInterval returns the least time between two requests to the Run's API, or 0.
func (p *Plan) MinInterval() time.Duration {
	if p.Datasource == nil || p.Datasource.API == nil {
		return 0
	}
	return p.Datasource.API.MinInterval.Or(0)
}
