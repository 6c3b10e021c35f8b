package manifest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strict "sigs.k8s.io/json"

	"daybook.dev/daybook/api/v1alpha1"
)

const kindSecret = "Secret"

var kinds = map[string]func() metav1.Object{
	v1alpha1.KindCalendar:   func() metav1.Object { return &v1alpha1.Calendar{} },
	v1alpha1.KindConnection: func() metav1.Object { return &v1alpha1.Connection{} },
	v1alpha1.KindDatasource: func() metav1.Object { return &v1alpha1.Datasource{} },
	v1alpha1.KindOutput:     func() metav1.Object { return &v1alpha1.Output{} },
	v1alpha1.KindRun:        func() metav1.Object { return &v1alpha1.Run{} },
}

// New returns an empty object of one of Daybook's kinds.
func New(kind string) metav1.Object { return kinds[kind]() }

// tree is an object before its kind is known.
type tree = map[string]any

// fieldError is a fault of one field.
type fieldError struct{ field, text string }

func (s *Set) addDocument(d document) {
	converted, faults := d.toJSON()
	if faults != nil && !d.mayBeOurs() {
		s.Others++
		return
	} else if faults != nil {
		s.Faults = append(s.Faults, faults...)
		return
	}
	var content any
	if err := strict.UnmarshalCaseSensitivePreserveInts(converted, &content); err != nil {
		s.Faults = append(s.Faults, fmt.Errorf("%s: %w", d.start, err))
	} else if content != nil {
		s.add(source{document: d}, content)
	}
}

func (s *Set) add(from source, content any) {
	object, _ := content.(tree)
	apiVersion, _ := object["apiVersion"].(string)
	kind, _ := object["kind"].(string)
	ours := v1alpha1.GroupVersion
	switch {
	case (apiVersion == "" || kind == "") && !from.document.lacksHeader(object, apiVersion, kind):
		s.Others++
	case apiVersion == "" || kind == "":
		s.Faults = append(s.Faults, fmt.Errorf("%s: this is no manifest: it needs apiVersion and kind", from.at("")))
	case apiVersion == "v1" && kind == "List":
		items, _ := object["items"].([]any)
		for i, item := range items {
			s.add(source{from.document, fmt.Sprintf("%sitems[%d].", from.prefix, i)}, item)
		}
	case apiVersion == "v1" && kind == kindSecret:
		s.addSecret(from, object)
	case apiVersion == ours.String() && kinds[kind] != nil:
		delete(object, "status") // The API server ignores it too.
		s.noteNames(object["spec"])
		s.admit(Object{kind, kinds[kind](), from}, object, checkSchema(kind, object))
	case apiVersion == ours.String():
		s.Faults = append(s.Faults, fmt.Errorf("%s: kind: there is no %s%s", from.at("kind"), kind, suggest(kind, slices.Sorted(maps.Keys(kinds)))))
	case isMisspelt(apiVersion, kind):
		s.Faults = append(s.Faults, fmt.Errorf("%s: apiVersion: write %s", from.at("apiVersion"), ours))
	default:
		s.Others++
	}
}

func (s *Set) addSecret(from source, object tree) {
	if object["sops"] != nil { // It is encrypted.
		s.Others++
		return
	}
	secret, before := &corev1.Secret{}, len(s.Faults)
	s.admit(Object{kindSecret, secret, from}, object, checkSecret(object))
	mergeStringData(secret)
	if from.document.isFound && len(s.Faults) > before {
		s.secrets, s.Faults = append(s.secrets, secretFaults{secret.Name, slices.Clone(s.Faults[before:])}), s.Faults[:before]
	}
}

func (s *Set) admit(o Object, content tree, errs []fieldError) {
	if len(errs) == 0 {
		errs = decode(content, o.Value)
	}
	if len(errs) == 0 {
		o.Value.SetNamespace(cmp.Or(o.source.document.namespace, o.Value.GetNamespace(), s.namespace))
		errs = s.checkIdentity(o)
	}
	if len(errs) == 0 {
		s.Objects = append(s.Objects, o)
		return
	}
	metadata, _ := content["metadata"].(tree)
	name, _ := metadata["name"].(string)
	o.Value.SetName(name)
	for _, f := range errs {
		s.Faults = append(s.Faults, fmt.Errorf("%s: %s: %s", o.At(f.field), o, strings.TrimPrefix(f.field+": "+f.text, ": ")))
	}
}

func decode(content tree, into metav1.Object) []fieldError {
	encoded, err := json.Marshal(content)
	if err != nil {
		return []fieldError{{"", err.Error()}}
	}
	unknown, err := strict.UnmarshalStrict(encoded, into)
	if err != nil {
		return []fieldError{{"", strings.TrimPrefix(err.Error(), "json: ")}}
	}
	var errs []fieldError
	for _, err := range unknown {
		errs = append(errs, fieldError{err.(strict.FieldError).FieldPath(), "unknown field"}) //nolint:errorlint // The library promises this type.
	}
	return errs
}

func (s *Set) checkIdentity(o Object) []fieldError {
	isGenerated := o.Value.GetName() == "" && o.Value.GetGenerateName() != ""
	if isGenerated {
		o.Value.SetName(o.Value.GetGenerateName() + "xxxxx")
	}
	var errs []fieldError
	for _, err := range validation.ValidateObjectMetaAccessor(o.Value, true, validation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		errs = append(errs, fieldError{err.Field, err.ErrorBody()})
	}
	key := o.Value.GetNamespace() + "/" + o.String()
	if first, ok := s.seen[key]; ok && !isGenerated && !first.document.isOtherUseOfFile(o.source.document) {
		fix := "rename or remove one"
		if filepath.Dir(first.document.start.File) != filepath.Dir(o.source.document.start.File) {
			fix += "; if they are for different clusters, name only one cluster's folders with -f"
		}
		return append(errs, fieldError{"metadata.name", fmt.Sprintf("the one at %s has the same name: %s", first.at(""), fix)})
	}
	s.seen[key] = o.source
	return errs
}

// checkSecret finds the faults for which the decoder's message would reveal the value, or leave out the key.
func checkSecret(secret tree) []fieldError {
	var errs []fieldError
	for _, section := range []string{"data", "stringData"} {
		values, _ := secret[section].(tree)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			text, isText := values[key].(string)
			if !isText && values[key] != nil {
				errs = append(errs, fieldError{section + "." + key, "YAML does not read this as text: put it in quotes"})
			} else if _, err := base64.StdEncoding.DecodeString(text); section == "data" && err != nil {
				errs = append(errs, fieldError{section + "." + key, "this is not base64: put plain text under stringData"})
			}
		}
	}
	return errs
}

func mergeStringData(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
}
