// Package kustomize_test runs Kustomize with the component config/references.
package kustomize_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/test/support/tools"
)

func TestKustomize(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Kustomize")
}

// targets has the name of the object to which each field refers.
var targets = map[string]string{
	"connectionRef": "the-connection", "datasourceRef": "the-datasource", "from": "the-datasource", "outputRef": "the-output",
	"calendarRef": "the-calendar", "secretRef": "the-secret", "imagePullSecrets": "the-secret",
	"claimName": "the-claim", "serviceAccountName": "the-account", "priorityClassName": "the-class",
}

const others = `{apiVersion: v1, kind: Secret, metadata: {name: the-secret}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: the-claim}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: the-account}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: the-class}}
`

// references returns a value for a field in which every reference of its schema is set, or nil if it has none.
func references(field string, schema apiextensionsv1.JSONSchemaProps) any {
	_, hasName := schema.Properties["name"]
	switch target := targets[field]; {
	case schema.Items != nil:
		if item := references(field, *schema.Items.Schema); item != nil {
			return []any{item}
		}
		return nil
	case hasName && (target != "" || len(schema.Properties) == 1):
		Expect(targets).To(HaveKey(field), "a new kind of reference")
		return map[string]any{"name": target}
	case strings.HasSuffix(field, "Name") && target != "":
		return target
	}
	object := map[string]any{}
	for name, inner := range schema.Properties {
		if value := references(name, inner); value != nil {
			object[name] = value
		}
	}
	if len(object) == 0 {
		return nil
	}
	return object
}

var _ = It("namePrefix renames every reference that the CRDs have", func() {
	manifests := others
	for _, kind := range []string{"Calendar", "Connection", "Datasource", "Output", "Run"} {
		content, err := os.ReadFile(filepath.Join(tools.Root(), "config", "crd", "bases", "daybook.dev_"+strings.ToLower(kind)+"s.yaml"))
		Expect(err).NotTo(HaveOccurred())
		var crd apiextensionsv1.CustomResourceDefinition
		Expect(yaml.Unmarshal(content, &crd)).To(Succeed())
		spec, err := yaml.Marshal(map[string]any{"spec": references("spec", crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])})
		Expect(err).NotTo(HaveOccurred())
		manifests += fmt.Sprintf("---\napiVersion: daybook.dev/v1alpha1\nkind: %s\nmetadata: {name: the-%s}\n%s", kind, strings.ToLower(kind), spec)
	}
	Expect(strings.Count(manifests, "the-")).To(BeNumerically(">", 25))

	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(filepath.Join(dir, "references"), os.DirFS(filepath.Join(tools.Root(), "config", "references")))).To(Succeed())
	Expect(os.WriteFile(filepath.Join(dir, "all.yaml"), []byte("---\n"+manifests), 0o600)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("namePrefix: test-\nresources: [all.yaml]\ncomponents: [references]\n"), 0o600)).To(Succeed())
	kustomize, err := tools.Path("kustomize")
	Expect(err).NotTo(HaveOccurred())
	built, err := exec.Command(kustomize, "build", dir).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(built))
	Expect(strings.Count(string(built), "test-the-")).To(Equal(strings.Count(manifests, "the-")), string(built))
})
