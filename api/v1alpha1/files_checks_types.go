package v1alpha1

// Verification names those whose PGP signature a file must have.
type Verification struct {
	// The senders' PGP public keys, as gpg --export --armor prints them. A signature by any one is enough.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	PublicKey string `json:"publicKey"`

	// What the name of a detached signature adds to its file's, such as .sig. A file is not ready without it.
	// Default: the signature is in the file.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SignatureSuffix string `json:"signatureSuffix,omitempty"`
}

// Figures say which fields of a trailer or a control file hold the sender's count and sums.
type Figures struct {
	// The field that holds the number of rows, counted from 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4096
	// +optional
	RowCountField int32 `json:"rowCountField,omitempty"`

	// How many lines that number includes beside the rows: 2 if it counts the header and the trailer.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	// +optional
	RowCountExtra int32 `json:"rowCountExtra,omitempty"`

	// The fields that hold the sums of columns.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Sums []StatedSum `json:"sums,omitempty"`

	// Where each field is, in a line that has no separators.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Fields []Positions `json:"fields,omitempty"`
}

// StatedSum is a field that must equal the sum of a column.
type StatedSum struct {
	// The field, counted from 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4096
	Field int32 `json:"field"`

	// The column of the file.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Column string `json:"column"`

	// How many of the field's last digits are decimal places, if it has no decimal mark: 2 for a sum in cents.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=18
	// +optional
	Decimals int32 `json:"decimals,omitempty"`
}

// Trailer is a file's last line, by which its sender says that it is whole.
type Trailer struct {
	// The text with which the line starts, such as TRL.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	StartsWith string `json:"startsWith"`

	Figures `json:",inline"`
}

// ControlFile is a small file beside each data file, which says what that holds.
type ControlFile struct {
	// What its name adds to the data file's, or has in place of the extensions, such as .ctl or .sha256.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Suffix string `json:"suffix"`

	// The text with which the line of the figures starts. Default: the line that names the data file, or else the last.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	StartsWith string `json:"startsWith,omitempty"`

	// The character between fields. Default: the first of tab, |, semicolon and comma that the line has, or else spaces.
	// +kubebuilder:validation:MaxLength=4
	// +optional
	Delimiter string `json:"delimiter,omitempty"`

	// The field that holds the data file's MD5, SHA-1, SHA-256 or SHA-512, in hex.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4096
	// +optional
	ChecksumField int32 `json:"checksumField,omitempty"`

	Figures `json:",inline"`
}

// IsChecksumList reports whether no field is named, so that the file is as sha256sum writes it.
func (c *ControlFile) IsChecksumList() bool {
	return c.ChecksumField == 0 && c.RowCountField == 0 && len(c.Sums) == 0
}

// Positions are a part of a line.
type Positions struct {
	// The first position, counted from 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	From int32 `json:"from"`

	// The last position, which is included.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	To int32 `json:"to"`
}

// PositionUnit is what the positions of a fixed-width file count.
// +kubebuilder:validation:Enum=Characters;Bytes
type PositionUnit string

// The units of positions.
const (
	UnitCharacters PositionUnit = "Characters"
	UnitBytes      PositionUnit = "Bytes"
)

// FixedWidthReading describes text whose columns are told by their positions.
type FixedWidthReading struct {
	// The columns, from left to right. Text outside them fails the Run.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=512
	// +listType=atomic
	Columns []FixedWidthColumn `json:"columns"`

	// Accepts lines that end before the last column does, as when the sender drops the spaces at their end.
	// +optional
	ShortLines bool `json:"shortLines,omitempty"`

	// What the positions count. Bytes is for UTF-8. Default: Characters, but lines that seem to be padded to a number
	// of bytes fail the Run.
	// +optional
	Unit PositionUnit `json:"unit,omitempty"`
}

// FixedWidthColumn is a column of a fixed-width file.
type FixedWidthColumn struct {
	// The column's name. Without one, these positions are passed over.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Name string `json:"name,omitempty"`

	Positions `json:",inline"`

	// Says that the values are digits, perhaps with a sign, of which this many are decimal places: with 2, 001250- is -12.50.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=18
	// +optional
	Decimals *int32 `json:"decimals,omitempty"`
}

// StatedFormat returns the format of all files, or "" if each one's name tells it.
func (f *FilesSource) StatedFormat() SourceFormat {
	if f.Format == "" && f.FixedWidth != nil {
		return SourceFixedWidth
	}
	return f.Format
}
