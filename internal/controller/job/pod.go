package job

import (
	"fmt"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/protocol/handover"
)

const (
	// WorkerContainer is the name of the container that runs the Plan.
	WorkerContainer = "worker"
	scratchVolume   = "scratch"
)

// podTemplate returns a pod that passes the restricted Pod Security level and has no API token.
func podTemplate(meta metav1.ObjectMeta, frozen *plan.Plan, encoded []byte, site Site) corev1.PodTemplateSpec {
	worker := frozen.Feed().Worker
	meta.Labels, meta.Annotations = merged(worker.Labels, meta.Labels), merged(worker.Annotations, meta.Annotations)
	for _, name := range frozen.Reached() {
		maps.Copy(meta.Labels, connections.LoginOf(new(frozen.Connections[name])).PodLabels)
	}
	// Kubernetes would rewrite $(X) and $$ in an argument or a variable, so the Plan travels as a file.
	meta.Annotations[AnnotationPlan] = string(encoded)
	// A sidecar may be injected ahead of the worker.
	meta.Annotations["kubectl.kubernetes.io/default-container"] = WorkerContainer

	spec := corev1.PodSpec{
		RestartPolicy:                corev1.RestartPolicyNever,
		ActiveDeadlineSeconds:        podDeadline(frozen.Feed().TimeoutOrDefault()),
		ServiceAccountName:           worker.ServiceAccountName,
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		NodeSelector:                 merged(worker.NodeSelector, nil),
		Tolerations:                  worker.Tolerations,
		PriorityClassName:            worker.PriorityClassName,
		SecurityContext:              securityContext(frozen, site),
		Containers:                   []corev1.Container{container(worker, handover.Hash(encoded), site)},
	}
	for _, secret := range worker.ImagePullSecrets {
		spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: secret.Name})
	}
	mountVolumes(&spec, frozen)
	if MountsTableClaim(frozen) {
		// The claim is ReadWriteOnce, so the pods that mount it must share a node.
		meta.Labels[labelTables] = "true"
		spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
				LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{labelTables: "true"}},
				TopologyKey:   corev1.LabelHostname,
			}},
		}}
	}
	return corev1.PodTemplateSpec{ObjectMeta: meta, Spec: spec}
}

func container(worker v1alpha1.WorkerSpec, planHash string, site Site) corev1.Container {
	resources := resourcesOf(worker, site)
	flag := func(name, value string) string { return "--" + name + "=" + value }
	return corev1.Container{
		Name: WorkerContainer, Image: site.Image,
		Command: []string{handover.WorkerCommand},
		Args: []string{
			flag(handover.FlagPlan, path.Join(handover.PlanDir, handover.PlanFile)),
			flag(handover.FlagPlanHash, planHash),
			flag(handover.FlagSecrets, handover.SecretsDir),
			flag(handover.FlagClaims, handover.ClaimsDir),
			flag(handover.FlagScratch, handover.ScratchDir),
			flag(handover.FlagReport, handover.ReportPath),
			flag(handover.FlagMemoryLimit, fmt.Sprint(resources.Limits.Memory().Value())),
		},
		Resources:              resources,
		TerminationMessagePath: handover.ReportPath,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
}

func mountVolumes(spec *corev1.PodSpec, frozen *plan.Plan) {
	mount := func(name, at string, readOnly bool, source corev1.VolumeSource) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		spec.Containers[0].VolumeMounts = append(spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: readOnly})
	}
	mount("plan", handover.PlanDir, true, corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{
		Items: []corev1.DownwardAPIVolumeFile{{
			Path: handover.PlanFile, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + AnnotationPlan + "']"},
		}},
	}})

	// The worker enforces scratchSize itself. The margin lets it fail with a clear message before the kubelet evicts
	// it.
	scratch := frozen.Feed().Worker.ScratchSizeOrDefault()
	mount(scratchVolume, handover.ScratchDir, false, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{
		SizeLimit: resource.NewQuantity(scratch.Value()+scratch.Value()/8, resource.BinarySI),
	}})

	for i, secret := range frozen.Secrets() {
		// Without fsGroup the files belong to root. No other container mounts them.
		mount(fmt.Sprintf("secret-%d", i), path.Join(handover.SecretsDir, secret), true,
			corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret, DefaultMode: new(int32(0o444))}})
	}
	for i, claim := range frozen.Claims() {
		// For the default claim only the mount is read-only, since other pods on the node write to the same volume.
		mount(fmt.Sprintf("claim-%d", i), path.Join(handover.ClaimsDir, claim.Name), claim.ReadOnly,
			corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{
				ClaimName: claim.Name, ReadOnly: claim.ReadOnly && claim.Name != v1alpha1.DefaultTableClaim,
			}})
	}
}

// MountsTableClaim reports whether the Plan's pod needs the namespace's default claim for tables.
func MountsTableClaim(frozen *plan.Plan) bool {
	return slices.Contains(claimNames(frozen), v1alpha1.DefaultTableClaim)
}

// merged returns the user's labels or annotations, overridden by Daybook's own.
func merged(users map[string]v1alpha1.MetadataValue, own map[string]string) map[string]string {
	all := make(map[string]string, len(users)+len(own))
	for key, value := range users {
		all[key] = string(value)
	}
	maps.Copy(all, own)
	return all
}

// TableClaim returns a namespace's default claim for tables. It has no owner, so that nothing ever deletes it.
func TableClaim(namespace string, size resource.Quantity, class string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: v1alpha1.DefaultTableClaim, Labels: map[string]string{LabelManagedBy: ManagedBy}},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		},
	}
	if class != "" {
		claim.Spec.StorageClassName = &class
	}
	return claim
}
