//go:build e2e

package e2e_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/protocol/report"
)

// noiseAPI takes the API's URL.
const noiseAPI = `apiVersion: daybook.dev/v1alpha1
kind: Connection
metadata: {name: noise}
spec: {http: {baseURL: %q}}
---
apiVersion: daybook.dev/v1alpha1
kind: Datasource
metadata: {name: noise}
spec:
  api: {connectionRef: {name: noise}, response: {format: NDJSON}}
`

var _ = Describe("A table that no log can hold", func() {
	It("is shown whole through the kubelet's logs", func(ctx context.Context) {
		want := make([]string, 3000)
		for i := range want {
			noise := make([]byte, 4000)
			_, _ = rand.Read(noise)
			want[i] = base64.StdEncoding.EncodeToString(noise)
		}
		team := newNamespace(ctx)
		team.apply(ctx, fmt.Sprintf(noiseAPI, serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for _, noise := range want {
				fmt.Fprintf(w, "{\"noise\": %q}\n", noise)
			}
		}))))
		team.request(ctx, "datasource/noise")
		team.awaitRun(ctx, "noise", 1, inPhase(v1alpha1.RunSucceeded))

		config, err := clientcmd.BuildConfigFromFlags("", team.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		connected, err := remote.Connect(config)
		Expect(err).NotTo(HaveOccurred())
		var noise v1alpha1.Datasource
		Expect(team.Get(ctx, &noise, "datasource/noise")).To(Succeed())
		var got []string
		Expect(connected.Show(ctx, &noise, v1alpha1.ShowSpec{}, remote.Observer{}, func(part *report.Shown) error {
			for _, row := range part.Rows {
				got = append(got, *row[0])
			}
			return nil
		})).To(Succeed())
		Expect(slices.Equal(got, want)).To(BeTrue(), "%d rows of %d", len(got), len(want))
	})
})

var _ = Describe("A query", func() {
	It("joins two Datasources in a pod, and gives the caller its complaint", func(ctx context.Context) {
		team := newNamespace(ctx)
		manifests := fmt.Sprintf(noiseAPI, serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "{\"name\": \"Lovelace\"}\n{\"name\": \"Byron\"}\n")
		})))
		team.apply(ctx, manifests, strings.ReplaceAll(manifests, "name: noise", "name: more-noise.it"))
		for _, name := range []string{"noise", "more-noise.it"} {
			team.request(ctx, "datasource/"+name)
			team.awaitRun(ctx, name, 1, inPhase(v1alpha1.RunSucceeded))
		}

		config, err := clientcmd.BuildConfigFromFlags("", team.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		connected, err := remote.Connect(config)
		Expect(err).NotTo(HaveOccurred())
		var noise v1alpha1.Datasource
		Expect(team.Get(ctx, &noise, "datasource/noise")).To(Succeed())
		query := func(list string) (rows [][]*string, err error) {
			what := v1alpha1.ShowSpec{Query: "SELECT " + list + ` FROM noise JOIN "more-noise.it" USING (name)`, With: []v1alpha1.ShownTable{{Name: "more-noise.it"}}}
			err = connected.Show(ctx, &noise, what, remote.Observer{}, func(part *report.Shown) error {
				rows = append(rows, part.Rows...)
				return nil
			})
			return rows, err
		}
		Expect(query("count(*), max(name)")).To(Equal([][]*string{{new("2"), new("Lovelace")}}))
		Expect(query("max(name)::INTEGER")).Error().To(MatchError(ContainSubstring("'Lovelace'")))
	})
})
