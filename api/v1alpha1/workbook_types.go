package v1alpha1

// XLSXWriting describes a workbook that is written.
type XLSXWriting struct {
	// A template for the sheet's name. Default: Sheet1.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Sheet string `json:"sheet,omitempty"`

	// A template for a line above the header.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Title string `json:"title,omitempty"`

	// How some of the columns are shown.
	// +kubebuilder:validation:MaxItems=200
	// +listType=atomic
	// +optional
	Columns []XLSXColumn `json:"columns,omitempty"`

	// The columns of numbers that a last row adds up. The first column holds its label, Total.
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	Totals []string `json:"totals,omitempty"`
}

// XLSXColumn says how a workbook shows one column. It changes no value.
type XLSXColumn struct {
	// The column's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`

	// Excel's code for numbers or dates, such as #,##0.00 or dd/mm/yyyy. Default: every place of a number, and dates as yyyy-mm-dd.
	// +kubebuilder:validation:MaxLength=200
	// +optional
	Format string `json:"format,omitempty"`

	// The width, in characters. Default: that of its longest value, up to 60.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=255
	// +optional
	Width int32 `json:"width,omitempty"`
}
