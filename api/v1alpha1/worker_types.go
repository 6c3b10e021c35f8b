package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

// WorkerSpec configures a Run's pods. The manager chooses their image and command.
type WorkerSpec struct {
	// CPU, memory and ephemeral storage. Default: a limit of 1Gi of memory, and requests of 100m of CPU and of
	// scratchSize if that is set, or else 1Gi. The default requests of a LimitRange come first.
	// +optional
	Resources WorkerResources `json:"resources,omitzero"`

	// Disk space for downloads and work in progress. Default: 10Gi.
	// +optional
	ScratchSize *resource.Quantity `json:"scratchSize,omitempty"`

	// How many pods share a Datasource's files or API calls. Above 1, the table must be in an object store or on a
	// ReadWriteMany claim. Not allowed on an Output. Default: 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +optional
	Shards int32 `json:"shards,omitempty"`

	// The pod's service account, for workload identity. The pod gets no token for the Kubernetes API.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// Secrets with which to pull the worker's image. Default: those of the service account.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	ImagePullSecrets []Reference `json:"imagePullSecrets,omitempty"`

	// The user and groups as which the pod reads and writes volumes.
	// +optional
	SecurityContext WorkerSecurityContext `json:"securityContext,omitzero"`

	// Labels that the pod's node must have.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	NodeSelector map[string]MetadataValue `json:"nodeSelector,omitempty"`

	// Taints that the pod tolerates.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// The pod's priority class.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// Labels for the pod. The manager's --allowed-pod-keys must allow each key.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Labels map[string]MetadataValue `json:"labels,omitempty"`

	// Annotations for the pod. The manager's --allowed-pod-keys must allow each key.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Annotations map[string]MetadataValue `json:"annotations,omitempty"`
}

// ScratchSizeOrDefault returns the disk space that a Run may use.
func (w *WorkerSpec) ScratchSizeOrDefault() resource.Quantity {
	return ptr.Deref(w.ScratchSize, resource.MustParse("10Gi"))
}

// ShardsOrDefault returns how many pods share a refresh.
func (w *WorkerSpec) ShardsOrDefault() int { return max(1, int(w.Shards)) }

// WorkerResources is what a Run's pod asks for and may use.
type WorkerResources struct {
	// What the scheduler sets aside for the pod.
	// +optional
	Requests corev1.ResourceList `json:"requests,omitempty"`

	// The most that the pod may use.
	// +optional
	Limits corev1.ResourceList `json:"limits,omitempty"`
}

// WorkerSecurityContext is the part of a pod's security context that a spec may choose.
type WorkerSecurityContext struct {
	// The user, which cannot be root. Default: 65532, and on OpenShift the namespace's.
	// +kubebuilder:validation:Minimum=1
	// +optional
	RunAsUser *int32 `json:"runAsUser,omitempty"`

	// The primary group. Default: 65532, and on OpenShift the namespace's.
	// +kubebuilder:validation:Minimum=0
	// +optional
	RunAsGroup *int32 `json:"runAsGroup,omitempty"`

	// Further groups, such as the one that may write to a shared folder.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:Minimum=0
	// +listType=atomic
	// +optional
	SupplementalGroups []int32 `json:"supplementalGroups,omitempty"`

	// Has Kubernetes give this group every file of each claim that the pod writes to. Set it only for claims that
	// no other application uses.
	// +kubebuilder:validation:Minimum=0
	// +optional
	FSGroup *int32 `json:"fsGroup,omitempty"`

	// For nodes with SELinux.
	// +optional
	SELinuxOptions *SELinuxOptions `json:"seLinuxOptions,omitempty"`
}

// SELinuxOptions is the part of an SELinux label that a spec may choose.
type SELinuxOptions struct {
	// The level, such as s0:c12,c34. Pods that share a claim need the same. Default: one for each namespace.
	// +kubebuilder:validation:MaxLength=128
	Level string `json:"level"`
}

// MetadataValue is the value of a label or an annotation.
// +kubebuilder:validation:MaxLength=1024
type MetadataValue string
