package v1alpha1

// DatabaseSource runs one query for each combination of the variables, all in one read-only transaction.
type DatabaseSource struct {
	// A database Connection.
	ConnectionRef Reference `json:"connectionRef"`

	// One SELECT, in the database's own SQL. $name is a variable, a parameter or a built-in name such as
	// $yesterday, and is bound as a value.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Query string `json:"query"`
}
