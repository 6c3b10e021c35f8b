package job_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/test/manual"
)

var _ = Describe("The docs' reader pod", func() {
	It("keeps to the workers' node, leaves the claim as they need it, and ends", func() {
		var reader corev1.Pod
		Expect(yaml.UnmarshalStrict([]byte(manual.Page("docs/reference/tables.md").Manifests()[0]), &reader)).To(Succeed())
		worker := build(salesPlan()).Spec.Template.Spec

		Expect(reader.Spec.Affinity).To(Equal(worker.Affinity))
		Expect(reader.Labels).To(Equal(worker.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchLabels))
		Expect(reader.Spec.SecurityContext).To(And(HaveField("SELinuxOptions", worker.SecurityContext.SELinuxOptions), HaveField("FSGroup", BeNil())))
		Expect(reader.Spec.ActiveDeadlineSeconds).NotTo(BeNil())
		Expect(worker.Volumes).To(ContainElement(HaveField("VolumeSource", reader.Spec.Volumes[0].VolumeSource)))
		mount := reader.Spec.Containers[0].VolumeMounts[0]
		Expect(mount.ReadOnly).To(BeTrue())
		Expect(worker.Containers[0].VolumeMounts).To(ContainElement(HaveField("MountPath", mount.MountPath)))
	})
})
