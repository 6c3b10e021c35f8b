package azureblob_test

import (
	"io"
	"io/fs"
	"net/http"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/test/support/contract"
)

var _ = Describe("A write", func() {
	DescribeTable("knows its own blob after a lost answer, and no other", func(ctx SpecContext, status int, code string) {
		var writer atomic.Value
		store := open(at(serve(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodHead:
				w.Header().Set("X-Ms-Meta-Daybookwriter", writer.Load().(string))
			case r.Header.Get("If-None-Match") != "*":
				w.WriteHeader(http.StatusCreated)
			case writer.CompareAndSwap(nil, r.Header.Get("X-Ms-Meta-Daybookwriter")):
				panic(http.ErrAbortHandler)
			default:
				refusing(status, code)(w, r)
			}
		})), withKey)
		Expect(store.CreateIfAbsent(ctx, "v1.json", []byte("a"))).To(Succeed())
		Expect(store.CreateIfAbsent(ctx, "v1.json", []byte("a"))).To(MatchError(fs.ErrExist))
	}, Entry(nil, 409, "BlobAlreadyExists"), Entry(nil, 409, "PathAlreadyExists"), Entry(nil, 412, "ConditionNotMet"))

	DescribeTable("says that nothing arrived", func(ctx SpecContext, first int, isCertain bool) {
		var asked atomic.Bool
		store := open(at(serve(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if asked.Swap(true) {
				refusing(403, "AuthenticationFailed")(w, r)
			} else {
				w.WriteHeader(first)
			}
		})), withSAS)
		d := contract.Delivery("a.csv", []byte("1,2\n"))
		d.Gate = &connector.Gate{Before: func() error { return nil }}
		Expect(store.Deliver(ctx, d)).To(failPermanently("refused the login"))
		Expect(d.Gate.Close()).To(Equal(isCertain))
	}, Entry("if each try was refused", 429, true), Entry("but not if one may have been taken", 500, false))

	DescribeTable("refuses a name that Azure would change", func(ctx SpecContext, name string) {
		store := open(at(serve(http.NotFound)), withKey)
		Expect(store.Deliver(ctx, contract.Delivery(name, nil))).To(failPermanently("change the name"))
		Expect(store.Remove(ctx, name)).To(failPermanently("change the name"))
	}, Entry(nil, `out/..\in\a.csv`), Entry(nil, "out/a."), Entry(nil, "firm=Acme Inc./data.csv"))
})
