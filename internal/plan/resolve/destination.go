package resolve

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/connections"
)

// Destination is the block of an Output that says where its rows go.
type Destination struct {
	Path *field.Path
	// Connection is the name in its connectionRef, and Needs is what that Connection must be able to do.
	Connection string
	Needs      connections.Capability

	// templates are its templated fields, as written.
	templates []string
	// prepare checks the block and parses its templates. on is empty while the Connection does not exist.
	prepare func(r *resolver, on v1alpha1.ConnectionSpec) resolveStep
}

// resolveStep resolves parsed templates into a part of the Delivery. values is nil after a fault.
type resolveStep func(values *placeholders.Values, into *Delivery)

// Destinations returns the blocks that are set. A valid spec has one.
func Destinations(spec *v1alpha1.OutputSpec) []Destination {
	var blocks []Destination
	if spec.File != nil {
		blocks = append(blocks, fileDestination(spec.File, spec.ForEach))
	}
	if spec.Dataset != nil {
		blocks = append(blocks, datasetDestination(spec.Dataset, spec.Select, spec.Set))
	}
	if spec.Email != nil {
		blocks = append(blocks, emailDestination(spec))
	}
	if spec.Database != nil {
		blocks = append(blocks, databaseDestination(spec))
	}
	return blocks
}
