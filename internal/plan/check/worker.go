package check

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

// seLinuxLevel matches a sensitivity, or a range of them, with any categories.
var seLinuxLevel = lazy.Regexp(`^s\d(-s\d)?(:c\d{1,4}([.,]c\d{1,4})*)?$`)

// checkWorker refuses what the API server would refuse in the Run's pod.
func checkWorker(f *findings.List, worker *v1alpha1.WorkerSpec, allowedKeys []string) {
	path := specPath.Child("worker")
	checkResources(f, path.Child("resources"), &worker.Resources)
	if size := worker.ScratchSize; size != nil && size.CmpInt64(1) < 0 {
		f.Invalid(path.Child("scratchSize"), size.String(), "write a size above 0, such as 500Mi or 10Gi")
	}
	if worker.ServiceAccountName != "" {
		valid.ObjectName(f, path.Child("serviceAccountName"), worker.ServiceAccountName)
	}
	if worker.PriorityClassName != "" {
		valid.ObjectName(f, path.Child("priorityClassName"), worker.PriorityClassName)
	}
	for i, secret := range worker.ImagePullSecrets {
		valid.ObjectName(f, path.Child("imagePullSecrets").Index(i).Child("name"), secret.Name)
	}
	if options := worker.SecurityContext.SELinuxOptions; options != nil && !seLinuxLevel().MatchString(options.Level) {
		f.Invalid(path.Child("securityContext", "seLinuxOptions", "level"), options.Level, "write a level such as s0:c12,c34")
	}
	for i, toleration := range worker.Tolerations {
		checkToleration(f, path.Child("tolerations").Index(i), toleration)
	}
	checkLabels(f, path.Child("nodeSelector"), worker.NodeSelector)
	checkLabels(f, path.Child("labels"), worker.Labels)
	for _, key := range slices.Sorted(maps.Keys(worker.Annotations)) {
		firstComplaint(f, path.Child("annotations"), key, validation.IsQualifiedName(strings.ToLower(key)))
	}
	checkPodKeys(f, path.Child("labels"), worker.Labels, allowedKeys)
	checkPodKeys(f, path.Child("annotations"), worker.Annotations, allowedKeys)
}

func checkLabels(f *findings.List, path *field.Path, labels map[string]v1alpha1.MetadataValue) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		firstComplaint(f, path, key, validation.IsQualifiedName(key))
		firstComplaint(f, path.Key(key), string(labels[key]), validation.IsValidLabelValue(string(labels[key])))
	}
}

func checkPodKeys(f *findings.List, path *field.Path, metadata map[string]v1alpha1.MetadataValue, allowed []string) {
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		allows := func(pattern string) bool {
			prefix, open := strings.CutSuffix(pattern, "*")
			return key == pattern || open && strings.HasPrefix(key, prefix)
		}
		switch {
		case strings.HasPrefix(strings.ToLower(key), v1alpha1.GroupVersion.Group+"/"):
			f.Invalid(path, key, "Daybook sets its own keys: choose another")
		case !slices.ContainsFunc(allowed, allows):
			f.Invalid(path, key, "this key is not allowed on pods: remove it, or have it added to the manager's --allowed-pod-keys")
		}
	}
}

func checkResources(f *findings.List, path *field.Path, resources *v1alpha1.WorkerResources) {
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		request, at := resources.Requests[name], path.Child("requests").Key(string(name))
		checkResource(f, at, name, request)
		if limit, limited := resources.Limits[name]; limited && request.Cmp(limit) > 0 {
			f.Invalid(at, request.String(), "it is above the limit of %s: lower it, or raise the limit", limit.String())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(resources.Limits)) {
		checkResource(f, path.Child("limits").Key(string(name)), name, resources.Limits[name])
	}
}

func checkResource(f *findings.List, path *field.Path, name corev1.ResourceName, amount resource.Quantity) {
	switch {
	case name != corev1.ResourceCPU && name != corev1.ResourceMemory && name != corev1.ResourceEphemeralStorage:
		f.Forbidden(path, "a worker uses only cpu, memory and ephemeral-storage")
	case amount.Sign() < 0:
		f.Invalid(path, amount.String(), "it cannot be negative")
	case name != corev1.ResourceCPU && !amount.IsZero() && amount.CmpInt64(1<<20) < 0:
		f.Invalid(path, amount.String(), "this is less than a mebibyte: write the unit as in 512Mi or 2Gi")
	}
}

var taintEffects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

func checkToleration(f *findings.List, path *field.Path, t corev1.Toleration) {
	if t.Key != "" {
		firstComplaint(f, path.Child("key"), t.Key, validation.IsQualifiedName(t.Key))
	}
	switch t.Operator {
	case corev1.TolerationOpExists:
		if t.Value != "" {
			f.Forbidden(path.Child("value"), "the operator Exists takes no value: remove it, or use Equal")
		}
	case corev1.TolerationOpEqual, "":
		if t.Key == "" {
			f.Required(path.Child("key"), "name the taint, or use the operator Exists to tolerate all")
		}
		firstComplaint(f, path.Child("value"), t.Value, validation.IsValidLabelValue(t.Value))
	default:
		f.Invalid(path.Child("operator"), string(t.Operator), "write Equal or Exists")
	}
	if t.Effect != "" && !slices.Contains(taintEffects, t.Effect) {
		f.Invalid(path.Child("effect"), string(t.Effect), "write %s", valid.Join(taintEffects, " or "))
	}
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		f.Forbidden(path.Child("tolerationSeconds"), "it goes only with the effect NoExecute")
	}
}

// firstComplaint records what one of Kubernetes' own validators says.
func firstComplaint(f *findings.List, path *field.Path, value string, complaints []string) {
	if len(complaints) > 0 {
		f.Invalid(path, value, "%s", complaints[0])
	}
}

var shardsPath = specPath.Child("worker", "shards")

// SharedClaim returns the claim that a feed's shards must all write to, or "" when there is none.
func SharedClaim(feed v1alpha1.Feed, w World) string {
	ds, ok := feed.(*v1alpha1.Datasource)
	if !ok || ds.Spec.Worker.ShardsOrDefault() == 1 {
		return ""
	}
	if ds.Spec.Table.ConnectionRef == nil {
		return v1alpha1.DefaultTableClaim
	}
	if store := w.Connections[ds.Spec.Table.ConnectionRef.Name]; store != nil && store.Spec.Volume != nil {
		return store.Spec.Volume.ClaimName
	}
	return ""
}

func checkShards(f *findings.List, ds *v1alpha1.Datasource, w World) {
	const fix = "remove shards, or create a Datasource whose spec.table.connectionRef names an object store, such as an s3 Connection, or a volume with a ReadWriteMany claim"
	claim := SharedClaim(ds, w)
	switch modes, known := w.AccessModes[claim]; {
	case ds.Spec.Database != nil && ds.Spec.Worker.ShardsOrDefault() > 1:
		f.Forbidden(shardsPath, "a database is read in one transaction, which shards cannot share: remove this")
	case claim == v1alpha1.DefaultTableClaim:
		f.Forbidden(shardsPath, "the table is on the claim "+claim+", whose pods all run on one node: "+fix)
	case known && !slices.Contains(modes, corev1.ReadWriteMany):
		f.Forbidden(shardsPath, "the table is on the claim "+claim+", which is not ReadWriteMany: "+fix)
	}
}
