package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// NameValue is a header, a query parameter or a constant column.
type NameValue struct {
	// The name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`

	// The value.
	// +kubebuilder:validation:MaxLength=4096
	Value string `json:"value"`
}

// HTTPConnection is an API.
type HTTPConnection struct {
	// What each path is added to, such as https://api.shop.example/v2. Credentials go to its origin alone.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	BaseURL string `json:"baseURL"`

	// Fixed headers for each request. Credentials belong in auth.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Headers []NameValue `json:"headers,omitempty"`

	// How to log in. Default: not at all.
	// +optional
	Auth HTTPAuth `json:"auth,omitzero"`
}

// HTTPAuthType is a way to log in to an API.
// +kubebuilder:validation:Enum=None;Bearer;Basic;APIKey;OAuth2;SigV4;Signature;SecretURL
type HTTPAuthType string

// The ways to log in.
const (
	AuthNone   HTTPAuthType = "None"
	AuthBearer HTTPAuthType = "Bearer"
	AuthBasic  HTTPAuthType = "Basic"
	AuthAPIKey HTTPAuthType = "APIKey"
	AuthOAuth2 HTTPAuthType = "OAuth2"
	AuthSigV4  HTTPAuthType = "SigV4"
	// AuthSignature and AuthSecretURL are for notifications only.
	AuthSignature HTTPAuthType = "Signature"
	AuthSecretURL HTTPAuthType = "SecretURL"
)

// HTTPAuth says how to log in to an API.
type HTTPAuth struct {
	// The Secret holds token for Bearer and APIKey, username and password for Basic, and clientID and
	// clientSecret for OAuth2 (client credentials). For SigV4 it holds accessKeyID, secretAccessKey and,
	// for temporary keys, sessionToken. For notify only, it holds signingKey for Signature, and for
	// SecretURL url, the whole address, which starts with baseURL. Default: None.
	// +optional
	Type HTTPAuthType `json:"type,omitempty"`

	// For APIKey: the header that carries the key. Set this or query.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Header string `json:"header,omitempty"`

	// For APIKey: the query parameter that carries the key. Set this or header.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Query string `json:"query,omitempty"`

	// For SigV4: the region's code, such as eu-south-1.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Region string `json:"region,omitempty"`

	// For SigV4: the name under which the service signs, such as glue or s3tables.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Service string `json:"service,omitempty"`

	OAuth2Client `json:",inline"`
}

// OAuth2Client says where a client gets its tokens.
type OAuth2Client struct {
	// For OAuth2: where tokens come from.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	TokenURL string `json:"tokenURL,omitempty"`

	// For OAuth2: the scopes to ask for.
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=atomic
	// +optional
	Scopes []string `json:"scopes,omitempty"`

	// For OAuth2: the API that the token is for, where the server asks for it as audience.
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Audience string `json:"audience,omitempty"`

	// For OAuth2: the API that the token is for, where the server asks for it as resource (RFC 8707).
	// +kubebuilder:validation:MaxLength=2048
	// +optional
	Resource string `json:"resource,omitempty"`
}

// HTTPMethod is the method of an API's calls.
// +kubebuilder:validation:Enum=GET;POST
type HTTPMethod string

// APISource makes one call, with its pages, for each combination of the variables.
type APISource struct {
	// An http Connection.
	ConnectionRef Reference `json:"connectionRef"`

	// The method. Default: GET.
	// +optional
	Method HTTPMethod `json:"method,omitempty"`

	// A template for the path below the Connection's baseURL.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Path string `json:"path,omitempty"`

	// Query parameters. Their values are templates.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Query []NameValue `json:"query,omitempty"`

	// Headers. Their values are templates.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Headers []NameValue `json:"headers,omitempty"`

	// The body of a POST: a JSON value of at most 100 KiB, whose strings are templates.
	// A string that is just an epoch placeholder becomes a number.
	// +optional
	Body *apiextensionsv1.JSON `json:"body,omitempty"`

	// The least time between two requests. Without it several calls are made at once.
	// +optional
	MinInterval Duration `json:"minInterval,omitempty"`

	// Where the records are in a response.
	// +optional
	Response APIResponse `json:"response,omitzero"`

	// How to ask for further pages. Without it, a response that says there are more fails the Run.
	// +optional
	Pagination *Pagination `json:"pagination,omitempty"`
}

// ResponseFormat is the format of an API's responses.
// +kubebuilder:validation:Enum=JSON;NDJSON;CSV
type ResponseFormat string

// The formats of responses.
const (
	ResponseJSON   ResponseFormat = "JSON"
	ResponseNDJSON ResponseFormat = "NDJSON"
	ResponseCSV    ResponseFormat = "CSV"
)

// APIResponse says how a response becomes rows. Nested objects become columns such as a.b, and lists JSON text.
type APIResponse struct {
	// The response's format. Default: JSON.
	// +optional
	Format ResponseFormat `json:"format,omitempty"`

	// How CSV responses are written, where that cannot be detected.
	// +optional
	CSV CSVReading `json:"csv,omitzero"`

	// A JMESPath, such as data.items, to the records. Default: the whole response.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Records string `json:"records,omitempty"`

	// A JMESPath. Anything found there fails the Run. Default: the usual names, such as error and errors.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Errors string `json:"errors,omitempty"`

	// Words by which the API says that there are no records, such as "No records found".
	// A short response that has them, and no list of records, is taken as empty.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	NoRecords string `json:"noRecords,omitempty"`

	// The records are an object with a row for each key, which goes into the column _key.
	// +optional
	Keyed bool `json:"keyed,omitempty"`

	// The dotted path of a list in each record. Each of its items gets a row.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Explode string `json:"explode,omitempty"`
}

// PaginationType is a way to ask for the next page.
// +kubebuilder:validation:Enum=Page;Offset;Cursor;NextLink;None
type PaginationType string

// The ways to ask for the next page.
const (
	PaginationPage     PaginationType = "Page"
	PaginationOffset   PaginationType = "Offset"
	PaginationCursor   PaginationType = "Cursor"
	PaginationNextLink PaginationType = "NextLink"
	PaginationNone     PaginationType = "None"
)

// PaginationPlace is where a request carries its page.
// +kubebuilder:validation:Enum=Query;Body
type PaginationPlace string

// The places for a page's parameters.
const (
	InQuery PaginationPlace = "Query"
	InBody  PaginationPlace = "Body"
)

// Pagination says how to ask for further pages. A short page is not assumed to be the last.
type Pagination struct {
	// Page and Offset continue until a page is empty. Cursor and NextLink continue until a response names no next page.
	// None reads one response, even if it says that there are more.
	Type PaginationType `json:"type"`

	// The parameter that carries the page, the offset or the cursor. In a body it is a dotted path.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Param string `json:"param,omitempty"`

	// The parameter that carries size.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	SizeParam string `json:"sizeParam,omitempty"`

	// How many records to ask for in a page.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Size int32 `json:"size,omitempty"`

	// The first page or offset. Default: 0 for Offset. For Page, the server is asked whether it starts at 0 or at 1.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Start *int32 `json:"start,omitempty"`

	// A JMESPath to the next cursor or link. NextLink without it follows the Link header.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Path string `json:"path,omitempty"`

	// Where param and sizeParam go. Default: Query.
	// +optional
	In PaginationPlace `json:"in,omitempty"`

	// With false, any empty or repeated page ends a call, as does a 400, 404, 416 or 422 after the first page,
	// whatever the responses' totals say. Default: true, so a call that may have ended early fails the Run.
	// +optional
	VerifyEnd *bool `json:"verifyEnd,omitempty"`
}
