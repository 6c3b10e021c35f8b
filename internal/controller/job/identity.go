package job

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
)

// imageUser is the image's user and group.
const imageUser = 65532

// OpenShift refuses a pod whose user, fsGroup or level is not the one in these annotations of its namespace.
const (
	openShiftUsers  = "openshift.io/sa.scc.uid-range"
	openShiftGroups = "openshift.io/sa.scc.supplemental-groups"
	openShiftLevel  = "openshift.io/sa.scc.mcs"
)

// securityContext lets all the pods of a namespace share the default claim, and leaves other claims' files as they are.
func securityContext(frozen *plan.Plan, site Site) *corev1.PodSecurityContext {
	wanted, allowed := frozen.Feed().Worker.SecurityContext, site.NamespaceAnnotations
	user := firstID(allowed[openShiftUsers], imageUser)
	group := firstID(allowed[openShiftGroups], user)
	security := &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), RunAsUser: idOr(wanted.RunAsUser, &user), RunAsGroup: idOr(wanted.RunAsGroup, &group), FSGroup: idOr(wanted.FSGroup, nil),
		// It also holds for an fsGroup that the cluster adds.
		FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
		SeccompProfile:      &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	for _, id := range wanted.SupplementalGroups {
		security.SupplementalGroups = append(security.SupplementalGroups, int64(id))
	}

	if MountsTableClaim(frozen) {
		if *security.RunAsGroup != group {
			security.SupplementalGroups = append(security.SupplementalGroups, group)
		}
		// The kubelet gives fsGroup every file of every claim that is not read-only. A pod that goes without it finds the
		// default claim as a refresh has left it, since a refresh writes to no second claim.
		if !writesUsersClaim(frozen) {
			security.FSGroup = cmp.Or(security.FSGroup, &group)
			if *security.RunAsUser != user {
				// The group may not write to the folders that an earlier release has made.
				security.FSGroupChangePolicy = new(corev1.FSGroupChangeAlways)
			}
		}
	}

	if options := wanted.SELinuxOptions; options != nil {
		security.SELinuxOptions = &corev1.SELinuxOptions{Level: options.Level}
	} else if len(frozen.Claims()) > 0 {
		// Otherwise each pod gets a level of its own, and locks the others out as it relabels the volume.
		security.SELinuxOptions = &corev1.SELinuxOptions{Level: cmp.Or(allowed[openShiftLevel], levelOf(frozen.Namespace))}
	}
	return security
}

func writesUsersClaim(frozen *plan.Plan) bool {
	return slices.ContainsFunc(frozen.Claims(), func(claim plan.Claim) bool { return !claim.ReadOnly && claim.Name != v1alpha1.DefaultTableClaim })
}

// firstID returns the start of a range such as 1000620000/10000 or 1000620000-1000629999.
func firstID(ids string, fallback int64) (first int64) {
	if _, err := fmt.Sscanf(ids, "%d", &first); err != nil || first < 1 {
		return fallback
	}
	return first
}

func idOr(wanted *int32, fallback *int64) *int64 {
	if wanted == nil {
		return fallback
	}
	return new(int64(*wanted))
}

// levelOf picks two of SELinux's 1024 categories, one from each half so that they differ.
func levelOf(namespace string) string {
	const half = 512
	sum := crc32.ChecksumIEEE([]byte(namespace))
	return fmt.Sprintf("s0:c%d,c%d", sum%half, half+sum/half%half)
}
