//go:build interop

package interop_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/test/support/tools"
)

// Argo CD runs Lua 5.1, with the object as obj and without the string library. Debian's package is lua5.1.
var _ = Describe("Argo CD's health check", func() {
	health := func(kind, spec, status string) string {
		GinkgoHelper()
		content, err := os.ReadFile(filepath.Join(tools.Root(), "config", "argocd", "health.yaml"))
		Expect(err).NotTo(HaveOccurred())
		var settings corev1.ConfigMap
		Expect(yaml.UnmarshalStrict(content, &settings)).To(Succeed())
		lua := exec.Command("lua5.1", "-")
		lua.Stdin = strings.NewReader(fmt.Sprintf(`local only = {ipairs = ipairs, obj = {metadata = {generation = 2}, spec = {%s}, status = %s}}
			local health = setfenv(function() %s end, only)()
			io.write(health.status, ": ", health.message)`, spec, status, settings.Data["resource.customizations.health.daybook.dev_"+kind]))
		output, err := lua.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(output))
		return string(output)
	}
	// statusAt takes conditions such as Ready=True.
	statusAt := func(generation int, conditions ...string) string {
		for i, condition := range conditions {
			name, status, _ := strings.Cut(condition, "=")
			conditions[i] = fmt.Sprintf(`{type = %q, status = %q, message = "of %[1]s"}`, name, status)
		}
		return fmt.Sprintf("{observedGeneration = %d, conditions = {%s}}", generation, strings.Join(conditions, ", "))
	}

	DescribeTable("of a spec", func(spec, status, want string) {
		for _, kind := range []string{"Calendar", "Connection", "Datasource", "Output"} {
			Expect(health(kind, spec, status)).To(HavePrefix(want), kind)
		}
	},
		Entry("that is new", "", "nil", "Progressing"),
		Entry("that was edited", "", statusAt(1, "Ready=True"), "Progressing"),
		Entry("that waits for a Connection", "", statusAt(2, "Ready=False", "Reconciling=True"), "Progressing: of Ready"),
		Entry("with a fault", "suspend = true", statusAt(2, "Ready=False", "Stalled=True"), "Degraded: of Ready"),
		Entry("that is suspended", "suspend = true", statusAt(2, "Ready=True"), "Suspended"),
		Entry("whose data is late", "", statusAt(2, "Ready=True", "LastRunSucceeded=False"), "Healthy"),
	)

	DescribeTable("of a Run", func(status, want string) { Expect(health("Run", "", status)).To(HavePrefix(want)) },
		Entry("that is new", "nil", "Progressing"),
		Entry("that runs", statusAt(2, "Disrupted=True", "Succeeded=Unknown"), "Progressing: of Succeeded"),
		Entry("that succeeded", statusAt(2, "Succeeded=True"), "Healthy"),
		Entry("that failed", statusAt(2, "Succeeded=False"), "Degraded: of Succeeded"),
	)
})
