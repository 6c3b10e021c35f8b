package calls_test

import (
	"fmt"
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/test/support/rig"
)

var _ = Describe("A refresh that is turned away", func() {
	It("names a rate limit that would outlast its timeout, and does not wait", func() {
		var requests atomic.Int32
		r := rig.NewDatasource("").Calling(rig.ServeAPI(func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 1 {
				w.Header().Set("Retry-After", "6")
				w.WriteHeader(http.StatusTooManyRequests)
			}
			fmt.Fprint(w, `[{"id": 1}]`)
		}), "timeout: 10s")
		Expect(r.FailTransiently()).To(MatchError(MatchRegexp("429 .*spec.timeout leaves no time")))
	})

	It("blames no call for its proxy's refusal", func() {
		proxy := rig.ServeAPI(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) })
		api := rig.ServeAPI(func(http.ResponseWriter, *http.Request) { Fail("the call went past the proxy") })
		r := rig.NewDatasource("").Calling(api,
			`{variables: ["day = yesterday .. today"], api: {path: "{day}"}, mode: Append, keys: [_param_day]}`)
		r.Connections["shop"].Spec.Proxy = &v1alpha1.Proxy{URL: proxy}
		r.Refuse("proxy", "login")
		Expect(r.Entries(book.Invalid)).To(BeEmpty())
	})
})
