package v1alpha1

// MissingPolicy says what a value with no file does to a Run.
// +kubebuilder:validation:Enum=Skip;Fail;Allow
type MissingPolicy string

// The policies for values with no file.
const (
	MissingSkip  MissingPolicy = "Skip"
	MissingFail  MissingPolicy = "Fail"
	MissingAllow MissingPolicy = "Allow"
)

// SourceFormat is the format of the files that a Datasource reads.
// +kubebuilder:validation:Enum=CSV;XLSX;JSON;Parquet;FixedWidth
type SourceFormat string

// The formats that are read.
const (
	SourceCSV  SourceFormat = "CSV"
	SourceXLSX SourceFormat = "XLSX"
	// SourceJSON is an array of records, or one record on each line.
	SourceJSON    SourceFormat = "JSON"
	SourceParquet SourceFormat = "Parquet"
	// SourceFixedWidth is text whose columns are told by their positions.
	SourceFixedWidth SourceFormat = "FixedWidth"
)

// FilesSource picks files on a Connection.
type FilesSource struct {
	// A Connection that has files, such as sftp, s3 or volume.
	ConnectionRef Reference `json:"connectionRef"`

	// A template for the folder. Default: the Connection's top.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Folder string `json:"folder,omitempty"`

	// A template for a glob below the folder, with *, ?, [] and **.
	// A wildcard does not match a name that begins with . or ~$.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Pattern string `json:"pattern"`

	// Skip lists the values with no file, and fails only when no value has one. Fail fails if any value has none.
	// Allow succeeds even with no file, and leaves the table as it is. Default: Skip.
	// +optional
	Missing MissingPolicy `json:"missing,omitempty"`

	// How long after its time a Run waits, with no pod, for every value to have its file. Then missing applies.
	// +optional
	WaitFor Duration `json:"waitFor,omitempty"`

	// A time of day in timeZone, such as "09:30". A scheduled Run waits for its files, and one that has not come by
	// then is trouble while the Run goes on waiting.
	// +kubebuilder:validation:MaxLength=16
	// +optional
	DueBy string `json:"dueBy,omitempty"`

	// Leaves out files that were changed less than this long ago, since they may still be uploading.
	// +optional
	MinAge Duration `json:"minAge,omitempty"`

	// Leaves out a file until a marker file exists with this added to its name, such as .done.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	MarkerSuffix string `json:"markerSuffix,omitempty"`

	// When one of the Run's own files is bad, Fail fails the Run, and Skip leaves a gap with its cause and loads the
	// others. A Snapshot cannot skip. Default: Fail.
	// +optional
	IfInvalid IfInvalidPolicy `json:"ifInvalid,omitempty"`

	// The key for files whose names end in .pgp, .gpg or .asc. With it, a file that is not encrypted fails the Run.
	// +optional
	Decrypt *Decryption `json:"decrypt,omitempty"`

	// Refuses a file that lacks a good PGP signature by one of these keys.
	// +optional
	Verify *Verification `json:"verify,omitempty"`

	// A file beside each data file, with its count, sums or checksum. A data file is not ready without it, and is
	// refused if they differ. With only a suffix, it is read as sha256sum and md5sum write it.
	// +optional
	Control *ControlFile `json:"control,omitempty"`

	// The files' format, inside any .gz, .zst, .zip, .pgp, .gpg or .asc. Default: by each file's extension.
	// +optional
	Format SourceFormat `json:"format,omitempty"`

	// How CSV files are written, where that cannot be detected.
	// +optional
	CSV CSVReading `json:"csv,omitzero"`

	// Which cells of a workbook to read.
	// +optional
	XLSX XLSXReading `json:"xlsx,omitzero"`

	// Reads every file as fixed-width text. The settings of csv apply too, but for delimiter and quotes.
	// +optional
	FixedWidth *FixedWidthReading `json:"fixedWidth,omitempty"`
}

// Decryption names a PGP private key.
type Decryption struct {
	// The Secret that holds privateKey, and passphrase if the key has one.
	SecretRef Reference `json:"secretRef"`
}

// XLSXReading describes workbooks that are read.
type XLSXReading struct {
	// The sheet's name. Default: the one that holds the table, among those that are not hidden.
	// +kubebuilder:validation:MaxLength=124
	// +optional
	Sheet string `json:"sheet,omitempty"`

	// Whether a row names the columns. Without one they are column1, column2 and so on. Default: true, but a first
	// row that looks like data fails the Run.
	// +optional
	Header *bool `json:"header,omitempty"`

	// How many rows to skip at the top of the sheet.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	// +optional
	SkipRows int32 `json:"skipRows,omitempty"`

	// How many rows to skip at the end of the sheet.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	// +optional
	SkipFooter int32 `json:"skipFooter,omitempty"`
}

// Quoting is how a CSV file writes a quote inside a quoted value.
// +kubebuilder:validation:Enum=Double;Backslash;None
type Quoting string

// The ways to quote.
const (
	QuotesDouble    Quoting = "Double"
	QuotesBackslash Quoting = "Backslash"
	QuotesNone      Quoting = "None"
)

// CSVReading describes CSV that is read.
type CSVReading struct {
	// The character between fields. Default: whichever of comma, semicolon, tab and | the first lines show.
	// +kubebuilder:validation:MaxLength=4
	// +optional
	Delimiter string `json:"delimiter,omitempty"`

	// Double reads "" inside quotes as a quote, and Backslash also \". With None a quote is an ordinary character.
	// Default: Double, but quotes that seem to enclose whole rows fail the Run.
	// +optional
	Quotes Quoting `json:"quotes,omitempty"`

	// The text encoding, such as windows-1252. A byte order mark overrides it. Default: UTF-8.
	// +kubebuilder:validation:MaxLength=40
	// +optional
	Encoding string `json:"encoding,omitempty"`

	// Whether the first row names the columns. Without one they are column1, column2 and so on. Default: true,
	// but a first row that looks like data fails the Run.
	// +optional
	Header *bool `json:"header,omitempty"`

	// How many lines to skip at the top of each file.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	// +optional
	SkipRows int32 `json:"skipRows,omitempty"`

	// How many lines to skip at the end of each file.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	// +optional
	SkipFooter int32 `json:"skipFooter,omitempty"`

	// The line that must end each file. The file is refused without it, or if its count or sums differ.
	// +optional
	Trailer *Trailer `json:"trailer,omitempty"`

	// Texts that mean "no value", such as n/a, also in workbooks. An empty field without quotes always does.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=atomic
	// +optional
	NullValues []string `json:"nullValues,omitempty"`

	// The decimal mark. Default: the only one that fits a column's values.
	// +kubebuilder:validation:Enum=".";","
	// +optional
	Decimal string `json:"decimal,omitempty"`

	// The mark between groups of three digits. Default: the only one that fits a column's values.
	// +kubebuilder:validation:Enum=".";",";" ";"'"
	// +optional
	Thousands string `json:"thousands,omitempty"`
}

// IfInvalidPolicy says what a refresh does about a bad file.
// +kubebuilder:validation:Enum=Fail;Skip
type IfInvalidPolicy string

// The policies for a bad file.
const (
	IfInvalidFail IfInvalidPolicy = "Fail"
	IfInvalidSkip IfInvalidPolicy = "Skip"
)
