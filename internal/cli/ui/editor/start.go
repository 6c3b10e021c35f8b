package editor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/ui/editor/yamltext"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
)

// New returns the YAML of a first draft, which names objects that exist where it can.
func New(kind string, w check.World) (string, error) {
	connection := v1alpha1.Reference{Name: append(able(w, connections.WriteFiles), "partner")[0]}
	switch kind {
	case v1alpha1.KindDatasource:
		return From(&v1alpha1.Datasource{ObjectMeta: metav1.ObjectMeta{Name: "new-datasource"}, Spec: v1alpha1.DatasourceSpec{
			FeedSpec:  v1alpha1.FeedSpec{Schedule: "30 2 * * *"},
			Variables: []string{"day = today-7 .. today"},
			Files:     &v1alpha1.FilesSource{ConnectionRef: connection, Pattern: "sales_{day:yyyyMMdd}.csv"},
			Mode:      v1alpha1.ModeAppend, Keys: []string{"_file"},
		}})
	case v1alpha1.KindOutput:
		source := append(slices.Sorted(maps.Keys(w.Datasources)), "sales")[0]
		return From(&v1alpha1.Output{ObjectMeta: metav1.ObjectMeta{Name: "new-output"}, Spec: v1alpha1.OutputSpec{
			From: []v1alpha1.OutputSource{{Name: source}}, AfterRefresh: true,
			File: &v1alpha1.FileDestination{ConnectionRef: connection, Name: "export_{today:yyyyMMdd}.csv"},
		}})
	case v1alpha1.KindConnection:
		return From(&v1alpha1.Connection{ObjectMeta: metav1.ObjectMeta{Name: "new-connection"}, Spec: v1alpha1.ConnectionSpec{
			SFTP: &v1alpha1.SFTPConnection{HostKeys: []string{}}, SecretRef: &v1alpha1.Reference{Name: "login"},
		}})
	case v1alpha1.KindCalendar:
		return From(&v1alpha1.Calendar{ObjectMeta: metav1.ObjectMeta{Name: "new-calendar"}})
	default:
		return "", fmt.Errorf("the kind is %q: write one of %s", kind, strings.Join(Kinds, ", "))
	}
}

// KindOf returns the kind of one of Daybook's objects, which a client's list does not fill in.
func KindOf(object metav1.Object) string { return reflect.TypeOf(object).Elem().Name() }

// From returns the YAML of an object, without what the cluster has added to it.
func From(object metav1.Object) (string, error) {
	type metadata struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace,omitempty"`
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	}
	var draft struct {
		APIVersion string          `json:"apiVersion"`
		Kind       string          `json:"kind"`
		Metadata   metadata        `json:"metadata"`
		Spec       json.RawMessage `json:"spec,omitempty"`
	}
	encoded, err := json.Marshal(object)
	if err = cmp.Or(err, json.Unmarshal(encoded, &draft)); err != nil {
		return "", err
	}
	draft.APIVersion, draft.Kind = v1alpha1.GroupVersion.String(), KindOf(object)
	delete(draft.Metadata.Annotations, corev1.LastAppliedConfigAnnotation)
	delete(draft.Metadata.Annotations, v1alpha1.AnnotationRequestedAt) // Under a new name it would start a Run.
	if encoded, err = json.Marshal(draft); err != nil {
		return "", err
	}
	top, err := yamltext.FromJSON(string(encoded))
	if err != nil {
		return "", err
	}
	return yamltext.Format(top), nil
}
