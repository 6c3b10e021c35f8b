package v1alpha1

// OutputFormat is the format of a file that an Output writes.
// +kubebuilder:validation:Enum=CSV;XLSX;JSONLines;Parquet
type OutputFormat string

// The formats that are written.
const (
	OutputCSV       OutputFormat = "CSV"
	OutputXLSX      OutputFormat = "XLSX"
	OutputJSONLines OutputFormat = "JSONLines"
	OutputParquet   OutputFormat = "Parquet"
)

// FileLayout says how rows become a file.
type FileLayout struct {
	// The file's format, inside any .gz, .zst, .zip, .pgp or .gpg. Default: by the name's extension,
	// and Parquet for a dataset.
	// +optional
	Format OutputFormat `json:"format,omitempty"`

	// How a CSV file is written.
	// +optional
	CSV CSVWriting `json:"csv,omitzero"`
}

// LineEnding is what ends each line of a text file.
// +kubebuilder:validation:Enum=LF;CRLF
type LineEnding string

// The line endings.
const (
	LineEndingLF   LineEnding = "LF"
	LineEndingCRLF LineEnding = "CRLF"
)

// CSVWriting describes a CSV file that is written.
type CSVWriting struct {
	// The character between fields. Default: a comma, and a tab for a name that ends in .tsv.
	// +kubebuilder:validation:MaxLength=4
	// +optional
	Delimiter string `json:"delimiter,omitempty"`

	// Whether the first line names the columns. Default: true.
	// +optional
	Header *bool `json:"header,omitempty"`

	// The text encoding, such as windows-1252. A character that it lacks fails the Run. Default: UTF-8.
	// +kubebuilder:validation:MaxLength=40
	// +optional
	Encoding string `json:"encoding,omitempty"`

	// Starts the file with a byte order mark, which Excel needs to recognize UTF-8.
	// +optional
	BOM bool `json:"bom,omitempty"`

	// What ends each line. Default: LF.
	// +optional
	LineEnding LineEnding `json:"lineEnding,omitempty"`

	// The decimal mark. Default: a point.
	// +kubebuilder:validation:Enum=".";","
	// +optional
	Decimal string `json:"decimal,omitempty"`

	// True puts an apostrophe before all text that starts like a formula, and false before none. Default: true for
	// email; in a file, only before what a spreadsheet would run. A dataset is never escaped.
	// +optional
	EscapeFormulas *bool `json:"escapeFormulas,omitempty"`
}

// Encryption says who can read a file.
type Encryption struct {
	// The recipients' PGP public keys, as gpg --export --armor prints them.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	PublicKey string `json:"publicKey"`

	// Signs the file, inside the encryption.
	// +optional
	SignWith *SigningKey `json:"signWith,omitempty"`
}

// SigningKey is the sender's own PGP key.
type SigningKey struct {
	// The Secret that holds privateKey, and passphrase if the key has one.
	SecretRef Reference `json:"secretRef"`
}

// ControlWriting describes a delivered file to its receiver.
type ControlWriting struct {
	// A template for its name, in the data file's folder. {file} is the data file's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Name string `json:"name"`

	// A template for its text. It also takes {file}, {rows}, and the {bytes} and {sha256} of the file as delivered.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Content string `json:"content"`
}

// IfExistsPolicy says what an Output does when its file's name is taken.
// +kubebuilder:validation:Enum=Overwrite;Fail;Skip
type IfExistsPolicy string

// The policies for a name that is taken.
const (
	IfExistsOverwrite IfExistsPolicy = "Overwrite"
	IfExistsFail      IfExistsPolicy = "Fail"
	IfExistsSkip      IfExistsPolicy = "Skip"
)

// FileDestination is one file, written under a hidden name and then renamed.
type FileDestination struct {
	// A Connection that takes files, such as sftp, s3 or volume.
	ConnectionRef Reference `json:"connectionRef"`

	// A template for the folder. One that holds a placeholder is created when it is missing; any other
	// must exist. Default: the Connection's top.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Folder string `json:"folder,omitempty"`

	// A template for the file's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Name string `json:"name"`

	// What to do when another file has the name. One with the very same bytes counts as delivered. Default: Overwrite.
	// +optional
	IfExists IfExistsPolicy `json:"ifExists,omitempty"`

	// After the file, writes an empty one with this added to its name, such as .done.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	MarkerSuffix string `json:"markerSuffix,omitempty"`

	// After the file, and before any marker, writes one that describes it.
	// +optional
	Control *ControlWriting `json:"control,omitempty"`

	FileLayout `json:",inline"`

	// How a workbook is laid out.
	// +optional
	XLSX *XLSXWriting `json:"xlsx,omitempty"`

	// Encrypts the file with PGP.
	// +optional
	Encrypt *Encryption `json:"encrypt,omitempty"`
}

// DatasetDestination is a tree of Hive-style folders with one file each. A Run replaces only those that it writes.
type DatasetDestination struct {
	// A Connection that can hold tables, such as s3 or volume.
	ConnectionRef Reference `json:"connectionRef"`

	// A template for the dataset's folder.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Prefix string `json:"prefix"`

	// The columns that give the folders, outermost first.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	PartitionBy []string `json:"partitionBy,omitempty"`

	FileLayout `json:",inline"`
}

// EmailDestination is one message, with the rows attached.
type EmailDestination struct {
	// An smtp Connection.
	ConnectionRef Reference `json:"connectionRef"`

	// The recipients' addresses.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=320
	// +listType=atomic
	// +optional
	To []string `json:"to,omitempty"`

	// With forEach: a column that holds each value's own recipients, beside those of to. The Connection must have
	// allowedDomains.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	ToColumn string `json:"toColumn,omitempty"`

	// Addresses that get a copy.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=320
	// +listType=atomic
	// +optional
	CC []string `json:"cc,omitempty"`

	// Addresses that get a copy which the others do not see.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=320
	// +listType=atomic
	// +optional
	BCC []string `json:"bcc,omitempty"`

	// A template for the subject.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Subject string `json:"subject"`

	// The message's text. It is not a template, and is sent as written.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	Body string `json:"body,omitempty"`

	// A template for the message's text, in place of body.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	BodyTemplate string `json:"bodyTemplate,omitempty"`

	// Sends the body as HTML.
	// +optional
	HTML bool `json:"html,omitempty"`

	// A template for the attachment's name. The attachment holds at most 15 MiB.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Attachment string `json:"attachment"`

	FileLayout `json:",inline"`

	// How a workbook is laid out.
	// +optional
	XLSX *XLSXWriting `json:"xlsx,omitempty"`

	// Encrypts the attachment with PGP.
	// +optional
	Encrypt *Encryption `json:"encrypt,omitempty"`
}

// LoadMode says what a load does with the rows that a database table already holds.
// +kubebuilder:validation:Enum=Insert;Replace;Merge;ReplacePartition
type LoadMode string

// The modes of a load.
const (
	LoadInsert           LoadMode = "Insert"
	LoadReplace          LoadMode = "Replace"
	LoadMerge            LoadMode = "Merge"
	LoadReplacePartition LoadMode = "ReplacePartition"
)

// DatabaseDestination is a table in a database, loaded in one transaction.
type DatabaseDestination struct {
	// A database Connection.
	ConnectionRef Reference `json:"connectionRef"`

	// The table, as name or schema.name. It is created when it is missing. It is not a template.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=300
	Table string `json:"table"`

	// Insert adds the rows. Replace removes all others. Merge replaces those with the same keys, and
	// ReplacePartition those with the same values of partitionBy.
	Mode LoadMode `json:"mode"`

	// For Merge: the columns that identify a row.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	Keys []string `json:"keys,omitempty"`

	// For ReplacePartition: the columns that name a partition. If set gives all of them, that partition is cleared even
	// when no rows come, unless ifEmpty is Fail or Skip.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	PartitionBy []string `json:"partitionBy,omitempty"`
}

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

	// The columns of numbers that a last row adds up. The first of the others holds its label, Total.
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
