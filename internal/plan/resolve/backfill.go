package resolve

import (
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

// Hazard is how a backfill could damage the table's newer rows.
type Hazard int

// The hazards.
const (
	NoHazard Hazard = iota
	// HazardLastRefresh means that a range starts at last_refresh, where the table now ends.
	HazardLastRefresh
	// HazardSnapshot and HazardUndatedKeys could put old rows over newer ones.
	HazardSnapshot
	HazardUndatedKeys
)

// BackfillHazard returns what the refresh would risk as a backfill.
func (r *Refresh) BackfillHazard(spec *v1alpha1.DatasourceSpec) Hazard {
	switch {
	case r.UsesLastRefresh:
		return HazardLastRefresh
	case spec.ModeOrDefault() == v1alpha1.ModeSnapshot:
		return HazardSnapshot
	case !spec.HasKey(schema.FileColumn) && !r.isKeyedByRanges(spec):
		return HazardUndatedKeys
	default:
		return NoHazard
	}
}

// isKeyedByRanges reports whether there is a range, and the keys keep the rows of every range's values apart.
func (r *Refresh) isKeyedByRanges(spec *v1alpha1.DatasourceSpec) bool {
	ranges := slices.DeleteFunc(slices.Clone(r.Params), func(c schema.Column) bool { return c.Type == schema.Text })
	return len(ranges) > 0 && !slices.ContainsFunc(ranges, func(c schema.Column) bool { return !spec.HasKey(c.Name) })
}

// Refusal returns the permanent error of a backfill that may not run. why says what makes it a backfill.
func (h Hazard) Refusal(why string, force bool) error {
	switch {
	case h == HazardLastRefresh:
		return fault.Permanentf("%s, and cannot use last_refresh: replace the lines that use it, in the Run's variables or parameters", why)
	case h == NoHazard || force:
		return nil
	case h == HazardSnapshot:
		return fault.Permanentf("%s, and a Snapshot would put its old rows in place of the newer ones: set force (--force) to do that", why)
	default:
		return fault.Permanentf("%s, and could put old rows over newer ones, for spec.keys has neither _file nor the _param_ column of each range: "+
			"set force (--force) to do that", why)
	}
}
