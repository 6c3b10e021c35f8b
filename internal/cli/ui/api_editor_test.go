package ui_test

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/ui"
	"daybook.dev/daybook/internal/cli/ui/editor"
	"daybook.dev/daybook/internal/plan/lookup"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/test/support/specs"
)

// withTable is a Source whose last_refresh is in a table, as under -f.
type withTable struct {
	*memory
	openings int
}

func (w *withTable) Objects(ctx context.Context) (ui.Objects, error) {
	objects, err := w.memory.Objects(ctx)
	objects.LastRefresh = func(context.Context, *v1alpha1.Datasource) (*metav1.Time, error) {
		w.openings++
		return &metav1.Time{Time: now.AddDate(0, 0, -2)}, nil
	}
	return objects, err
}

var _ = It("opens the table of a last_refresh draft once in ten seconds", func() {
	table, listening := &withTable{memory: source}, specs.Must(ui.Listen(0))
	ctx, end := context.WithCancel(context.Background())
	served := make(chan error)
	go func() {
		served <- listening.Serve(ctx, ui.Options{Source: table, Namespace: "shop", Rules: lookup.Rules{Limits: resolve.DefaultLimits()}, Now: func() time.Time { return now }})
	}()
	DeferCleanup(func() { end(); Eventually(served).Should(Receive(Succeed())) })
	page = listening.URL()

	text := strings.Replace(ask[string]("start", `{"from": "shop/datasource/sales"}`), "today-3", "last_refresh", 1)
	request := string(specs.Must(json.Marshal(editor.Request{YAML: text})))
	for _, openings := range []int{1, 1, 2} {
		Expect(post("review", request).Body.String()).To(ContainSubstring("2 values: 2026-10-16T12:00:"))
		Expect(table.openings).To(Equal(openings))
		now = now.Add(5 * time.Second)
	}
})
