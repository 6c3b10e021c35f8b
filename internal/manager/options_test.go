package manager_test

import (
	"flag"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/internal/manager"
	"daybook.dev/daybook/test/support/specs"
)

var _ = DescribeTable("The installed manager knows GKE Autopilot by its node", func(node string, want bool) {
	_, manifest, _ := strings.Cut(string(specs.Must(os.ReadFile("../../config/manager/manager.yaml"))), "\n---\n")
	var deployment appsv1.Deployment
	Expect(yaml.UnmarshalStrict([]byte(manifest), &deployment)).To(Succeed())
	env := map[string]string{}
	for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
		env[variable.Name] = variable.Value
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "spec.nodeName" {
			env[variable.Name] = node
		}
	}
	options := specs.Must(manager.ParseOptions(flag.NewFlagSet("manager", flag.ContinueOnError), nil, func(name string) string { return env[name] }))
	Expect(options.IsAutopilot).To(Equal(want))
},
	Entry(nil, "gk3-shop-pool-2-1a2b3c4d-x7k2", true),
	Entry(nil, "gke-shop-default-pool-1a2b3c4d-x7k2", false),
)
