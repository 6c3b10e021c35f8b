package check

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/jmespath"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

var (
	apiPath      = specPath.Child("api")
	responsePath = apiPath.Child("response")
)

const methodPost v1alpha1.HTTPMethod = "POST"

// checkAPI checks all of an API source but its templates.
func checkAPI(f *findings.List, spec *v1alpha1.DatasourceSpec, w World) {
	api := spec.API
	checkConnectionRef(f, apiPath, api.ConnectionRef.Name, connections.CallAPI, w)
	var auth v1alpha1.HTTPAuth
	if c := w.Connections[api.ConnectionRef.Name]; c != nil && c.Spec.HTTP != nil {
		auth = c.Spec.HTTP.Auth
	}
	connections.CheckHeaders(f, apiPath.Child("headers"), api.Headers, auth)
	for i, parameter := range api.Query {
		if path := apiPath.Child("query").Index(i); parameter.Name == auth.Query {
			f.Invalid(path.Child("name"), parameter.Name, "the Connection's auth sets this parameter: remove it")
		} else {
			valid.WarnOfCredential(f, path, parameter.Name)
		}
	}
	if api.Body != nil && api.Method != methodPost {
		f.Forbidden(apiPath.Child("body"), "only a POST has a body: set method to POST, or use query")
	}
	// An interval, unlike other durations, is often below a second.
	if interval, err := time.ParseDuration(string(api.MinInterval)); err != nil {
		valid.Duration(f, apiPath.Child("minInterval"), api.MinInterval)
	} else if interval <= 0 {
		f.Invalid(apiPath.Child("minInterval"), string(api.MinInterval), "write a time above 0, such as 200ms, or leave it out")
	}
	checkResponse(f, api.Response)
	if api.Pagination != nil {
		checkPagination(f, api)
	}
	checkAPIColumns(f, spec)
}

func checkResponse(f *findings.List, response v1alpha1.APIResponse) {
	check := func(name string, isSet bool) bool {
		isCSV := response.Format == v1alpha1.ResponseCSV
		if isSet && isCSV {
			f.Forbidden(responsePath.Child(name), "an answer in CSV has no use for this: remove it, or change the format")
		}
		return isSet && !isCSV
	}
	if check("records", response.Records != "") {
		checkJMESPath(f, responsePath.Child("records"), response.Records)
	}
	if check("errors", response.Errors != "") {
		checkJMESPath(f, responsePath.Child("errors"), response.Errors)
	}
	if response.Format == v1alpha1.ResponseCSV {
		checkCSV(f, responsePath.Child("csv"), &response.CSV)
	} else if !reflect.ValueOf(response.CSV).IsZero() {
		f.Forbidden(responsePath.Child("csv"), "only an answer in CSV has a use for this: set format to CSV, or remove it")
	}
	if response.NoRecords != "" && strings.TrimSpace(response.NoRecords) == "" {
		f.Invalid(responsePath.Child("noRecords"), response.NoRecords, "write the words by which the API says that there are no records, or leave it out")
	}
	check("keyed", response.Keyed)
	if check("explode", response.Explode != "") {
		checkDottedPath(f, responsePath.Child("explode"), response.Explode)
	}
}

func checkJMESPath(f *findings.List, path *field.Path, expression string) {
	if _, err := jmespath.Compile(expression); err != nil {
		f.Invalid(path, expression, `this is no JMESPath (%s): write it as in data.items, with no $ in front, and "quotes" around a name like "@odata.nextLink"`, err)
	}
}

func checkDottedPath(f *findings.List, path *field.Path, text string) {
	if slices.Contains(strings.Split(text, "."), "") || strings.ContainsAny(text, "[]*") {
		f.Invalid(path, text, "write names with dots between them, as in order.lines")
	}
}

// checkAskedColumns checks the keys and filters of a source that AsksForRows. noFile is the refusal of a file's column.
func checkAskedColumns(f *findings.List, spec *v1alpha1.DatasourceSpec, noFile string) {
	ofFiles := func(path *field.Path, name string) {
		if folded := schema.Fold(name); folded == schema.FileColumn || folded == schema.FileModifiedAtColumn {
			f.Invalid(path, name, "%s", noFile)
		}
	}
	for i, key := range spec.Keys {
		ofFiles(keysPath.Index(i), key)
	}
	for i, filter := range spec.Where {
		ofFiles(wherePath.Index(i).Child("column"), filter.Column)
	}
	if keyedByCall(spec) && spec.RepeatedKeys == v1alpha1.RepeatedKeysKeepLast {
		f.Warn(specPath.Child("repeatedKeys"), "the keys are _param_ columns alone, so KeepLast keeps only one row of each call")
	}
}

func checkAPIColumns(f *findings.List, spec *v1alpha1.DatasourceSpec) {
	checkAskedColumns(f, spec, "rows from an API have no such column: use a field of the records, or a _param_ column")
	if list := spec.API.Response.Explode; list != "" && spec.RepeatedKeys == "" && len(spec.Keys) > 0 && !keyedByCall(spec) {
		isOfItem := func(key string) bool { return strings.HasPrefix(schema.Fold(key)+".", schema.Fold(list)+".") }
		if !slices.ContainsFunc(spec.Keys, isOfItem) {
			f.Invalid(keysPath, strings.Join(spec.Keys, ", "), "the items of %s share these keys, so all but the last would be lost: "+
				"add a key such as %[1]s.id, or set repeatedKeys to KeepAll", list)
		}
	}
}

func keyedByCall(spec *v1alpha1.DatasourceSpec) bool {
	return len(spec.Keys) > 0 && !slices.ContainsFunc(spec.Keys, func(key string) bool { return !isParam(key) })
}

// RepeatedKeys returns what becomes of a Datasource's new rows that share a key. An API's or a database's key names one record,
// unless it is made of _param_ columns alone: then it names all the records of a call.
func RepeatedKeys(spec *v1alpha1.DatasourceSpec) v1alpha1.RepeatedKeysPolicy {
	if spec.AsksForRows() && !keyedByCall(spec) {
		return cmp.Or(spec.RepeatedKeys, v1alpha1.RepeatedKeysKeepLast)
	}
	return cmp.Or(spec.RepeatedKeys, v1alpha1.RepeatedKeysKeepAll)
}

var paginationPath = apiPath.Child("pagination")

func checkPagination(f *findings.List, api *v1alpha1.APISource) {
	p := api.Pagination
	counts := p.Type == v1alpha1.PaginationPage || p.Type == v1alpha1.PaginationOffset
	unused := func(name string, isSet bool) {
		if isSet {
			f.Forbidden(paginationPath.Child(name), string(p.Type)+" pagination has no use for this: remove it")
		}
	}
	unused("start", p.Start != nil && !counts)
	if p.Type == v1alpha1.PaginationNone {
		unused("param", p.Param != "")
		unused("sizeParam", p.SizeParam != "")
		unused("size", p.Size != 0)
		unused("path", p.Path != "")
		unused("in", p.In != "")
		unused("verifyEnd", p.VerifyEnd != nil)
		return
	}
	unused("path", p.Path != "" && counts)
	if p.Type == v1alpha1.PaginationNextLink {
		unused("param", p.Param != "")
	} else if p.Param == "" {
		f.Required(paginationPath.Child("param"), "name the parameter that carries the page, the offset or the cursor")
	}
	switch {
	case p.Size > 0 && p.SizeParam == "":
		f.Required(paginationPath.Child("sizeParam"), "name the parameter that carries size, or remove size")
	case p.Size == 0 && p.SizeParam != "":
		f.Required(paginationPath.Child("size"), "say how many records to ask for, or remove sizeParam")
	case p.SizeParam != "" && p.SizeParam == p.Param:
		f.Invalid(paginationPath.Child("sizeParam"), p.SizeParam, "it is also param: change one of them")
	}
	if !counts {
		checkNextPath(f, p, api.Response.Format)
	}
	checkPagePlace(f, api)
}

func checkNextPath(f *findings.List, p *v1alpha1.Pagination, format v1alpha1.ResponseFormat) {
	switch path, isCursor := paginationPath.Child("path"), p.Type == v1alpha1.PaginationCursor; {
	case format == v1alpha1.ResponseCSV && (isCursor || p.Path != ""):
		f.Forbidden(path, "an answer in CSV has no place for a cursor or a link: use Page, Offset, or NextLink with the Link header")
	case p.Path != "":
		checkJMESPath(f, path, p.Path)
	case isCursor:
		f.Required(path, "say where an answer holds the next cursor, as in meta.next")
	}
}

func checkPagePlace(f *findings.List, api *v1alpha1.APISource) {
	p := api.Pagination
	switch in := paginationPath.Child("in"); {
	case p.In != v1alpha1.InBody:
	case api.Method != methodPost:
		f.Forbidden(in, "only a POST has a body: set method to POST, or remove this")
	case api.Body != nil && !bytes.HasPrefix(bytes.TrimSpace(api.Body.Raw), []byte("{")):
		f.Forbidden(in, "the body is no object, so it has no place for a parameter: make it one, or remove this")
	}
	for _, parameter := range []v1alpha1.NameValue{{Name: "param", Value: p.Param}, {Name: "sizeParam", Value: p.SizeParam}} {
		switch path := paginationPath.Child(parameter.Name); {
		case parameter.Value == "":
		case p.In == v1alpha1.InBody:
			checkDottedPath(f, path, parameter.Value)
		case p.Type == v1alpha1.PaginationCursor && parameter.Name == "param":
			// Some APIs want a first cursor, such as *, which query gives.
		case slices.ContainsFunc(api.Query, func(q v1alpha1.NameValue) bool { return q.Name == parameter.Value }):
			f.Invalid(path, parameter.Value, "query also sets this parameter: remove it there")
		}
	}
}
