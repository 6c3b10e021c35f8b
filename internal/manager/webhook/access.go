package webhook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"daybook.dev/daybook/api/v1alpha1"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// use is an object that a spec gives to a Run's pod, and the permission that the spec's author must have on it.
type use struct {
	field *field.Path
	verb  string
	// resource is followed by its API group, if it has one, as in outputs.daybook.dev.
	resource, name string
}

func (u use) isOfSameObject(other use) bool {
	return u.resource == other.resource && u.name == other.name
}

func (u use) object() string {
	if u.name == "" {
		return "all " + u.resource
	}
	return u.resource + "/" + u.name
}

// impersonation is the use of a service account. Kubernetes' built-in edit role grants the verb impersonate.
func impersonation(path *field.Path, account string) use {
	return use{path, "impersonate", "serviceaccounts", account}
}

var spec = field.NewPath("spec")

func usesOfConnection(connection *v1alpha1.ConnectionSpec) []use {
	var uses []use
	if connection.SecretRef != nil {
		uses = append(uses, use{spec.Child("secretRef", "name"), "get", "secrets", connection.SecretRef.Name})
	}
	if connection.Volume != nil {
		uses = append(uses, use{spec.Child("volume", "claimName"), "get", "persistentvolumeclaims", connection.Volume.ClaimName})
	}
	return uses
}

func usesOfFeed(feed v1alpha1.Feed) []use {
	var uses []use
	if account := feed.FeedSpec().Worker.ServiceAccountName; account != "" {
		uses = append(uses, impersonation(spec.Child("worker", "serviceAccountName"), account))
	}
	if old := feed.FeedSpec().RenamedFrom; old != "" {
		// It writes the table and the journal of that name, as only an editor of that feed could.
		uses = append(uses, use{spec.Child("renamedFrom"), "update", strings.ToLower(feed.FeedKind()) + "s." + v1alpha1.GroupVersion.Group, old})
	}
	if ds, ok := feed.(*v1alpha1.Datasource); ok && ds.Spec.Files != nil && ds.Spec.Files.Decrypt != nil {
		uses = append(uses, use{spec.Child("files", "decrypt", "secretRef", "name"), "get", "secrets", ds.Spec.Files.Decrypt.SecretRef.Name})
	}
	if output, ok := feed.(*v1alpha1.Output); ok && output.Spec.SigningSecret() != "" {
		_, block := output.Spec.Encryption()
		uses = append(uses, use{spec.Child(block, "encrypt", "signWith", "secretRef", "name"), "get", "secrets", output.Spec.SigningSecret()})
	}
	return uses
}

// denied returns a fault for each use that the request's user may not make. A review that fails is an error,
// which refuses the request too.
func denied(ctx context.Context, reviewer client.Writer, request admission.Request, uses []use) (field.ErrorList, error) {
	user := request.UserInfo
	extra := make(map[string]authorizationv1.ExtraValue, len(user.Extra))
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	var faults field.ErrorList
	for i, u := range uses {
		if slices.ContainsFunc(uses[:i], u.isOfSameObject) {
			continue
		}
		resource, group, _ := strings.Cut(u.resource, ".")
		access := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: request.Namespace, Verb: u.verb, Group: group, Resource: resource, Name: u.name},
		}}
		if err := reviewer.Create(ctx, access); err != nil {
			return nil, fmt.Errorf("%s: cannot tell whether %s may %s %s: %w", u.field, user.Username, u.verb, u.object(), err)
		}
		if !access.Status.Allowed {
			faults = append(faults, field.Forbidden(u.field, fmt.Sprintf(
				"%s may not %s %s, and so may not decide how a Run uses it: ask for that right in namespace %s",
				user.Username, u.verb, u.object(), request.Namespace)))
		}
	}
	return faults, nil
}
