package v1alpha1

import (
	"strconv"
	"strings"
)

// RowPolicy says whether rows of some kind are left out or read as data.
// +kubebuilder:validation:Enum=Skip;Keep
type RowPolicy string

// The policies for rows.
const (
	RowsSkip RowPolicy = "Skip"
	RowsKeep RowPolicy = "Keep"
)

// RowRules say what to do with rows that may not be data, in CSV, workbooks and JSON.
type RowRules struct {
	// Totals, subtotals and closing remarks. Default: a labelled last total that adds up is left out, and any other
	// fails the Run.
	// +optional
	Totals RowPolicy `json:"totals,omitempty"`

	// A row of words between the header and the numbers or dates, such as their units. Default: it fails the Run.
	// +optional
	Units RowPolicy `json:"units,omitempty"`

	// Rows that repeat the header. Default: they are left out, but in a single column of words one fails the Run.
	// +optional
	Headers RowPolicy `json:"headers,omitempty"`
}

// Expectations detect a source that is short or wrong. A Run with force accepts one.
type Expectations struct {
	// The largest share of its rows that a Snapshot, or a file that is sent again, may lose, from the smallest size
	// accepted in the last 35 days. Fewer than 100 rows may always go, unless they are all that a Snapshot has.
	// 100% accepts any loss. Default: 50%.
	// +kubebuilder:validation:Pattern=`^(100|[1-9]?[0-9])%$`
	// +kubebuilder:validation:MaxLength=4
	// +optional
	MaxShrink string `json:"maxShrink,omitempty"`

	// Takes a file of no bytes for one with no rows, and not for a failed upload. It removes the rows that were loaded from it before.
	// +optional
	EmptyFiles bool `json:"emptyFiles,omitempty"`

	// Whether plain CSV files end in a line break. Default: they must if all of the sender's have so far.
	// +optional
	LastLineBreak *bool `json:"lastLineBreak,omitempty"`

	// Lets skipFooter drop lines that look like the data, and not like the sender's earlier footers.
	// +optional
	AnyFooter bool `json:"anyFooter,omitempty"`

	// The fewest rows that each file, or each call to an API, must have, before where.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinRows int64 `json:"minRows,omitempty"`

	// Columns whose values, taken together, a new row may share with no other row of the table. Nulls are equal.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	Unique []string `json:"unique,omitempty"`

	// Conditions that every new row must meet.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Rules []Rule `json:"rules,omitempty"`
}

// Rule is a condition on one row.
type Rule struct {
	// What a failure calls it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// An expression in DuckDB's SQL, such as amount >= 0. A row fails unless it is true, so also where it is null.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	SQL string `json:"sql"`
}

// ChecksRows reports whether the values of new rows are checked.
func (e Expectations) ChecksRows() bool { return len(e.Unique)+len(e.Rules) > 0 }

// MaxShrinkOrDefault returns maxShrink in percent.
func (e Expectations) MaxShrinkOrDefault() int64 {
	percent, err := strconv.ParseInt(strings.TrimSuffix(e.MaxShrink, "%"), 10, 64)
	if err != nil {
		return 50
	}
	return percent
}
