package resolve_test

import (
	"strings"
	"testing"
	"unicode"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/test/support/specs"
)

var _ = DescribeTable("The name of a value", func(value *string, name string) {
	Expect(resolve.ValueOf(value).Name).To(MatchRegexp("^" + name + "$"))
},
	Entry("in capitals", new("MI"), "MI"),
	Entry("of digits", new("007-1_A"), "007-1_A"),
	Entry("with small letters", new("Milano"), "Milano"),
	Entry("that is null", nil, "null~"),
	Entry("that is empty", new(""), "_~e3b0c44298fc1c14"),
	Entry("that climbs", new("../.."), `_~\w{16}`),
	Entry("with a slash and a dot", new("A/B.GZ"), `A_B_GZ~\w{16}`),
	Entry("beyond ASCII", new("FORLÌ"), `FORLÌ~\w{16}`),
	Entry("of a device", new("NUL"), `NUL~\w{16}`),
	Entry("that is long", new(strings.Repeat("A", 300)), `A{40}~\w{16}`),
)

func FuzzValueOf(f *testing.F) {
	f.Add("MI", "mi")
	f.Add("A B", "A_B")
	f.Add("null~", "\xff\n")
	f.Add("abc", "ABC~BA7816BF8F01CFEA")
	f.Fuzz(func(t *testing.T, a, b string) {
		g, value := NewWithT(t), resolve.ValueOf(&a)
		g.Expect(value.Name).To(MatchRegexp(`^[\pL\pM\p{Nd}_~-]{1,64}$`))
		g.Expect(strings.ContainsFunc(value.Text, unicode.IsControl)).To(BeFalse())
		isSameName := value.Name == resolve.ValueOf(&b).Name
		g.Expect(isSameName).To(Equal(a == b))
		g.Expect(strings.EqualFold(value.Name, resolve.ValueOf(nil).Name)).To(BeFalse())
	})
}

func FuzzAddressesIn(f *testing.F) {
	f.Add(`"Rossi; Ada" <ada@shop.example>, b@shop.example;`)
	f.Add("a@shop.example\r\nBcc: b@other.example")
	f.Add(`"a@other.example"@shop.example`)
	f.Fuzz(func(t *testing.T, cell string) {
		addresses, err := resolve.AddressesIn(cell, []string{"shop.example"}, "mail")
		g := NewWithT(t)
		hasNone := len(addresses) == 0
		g.Expect(hasNone).To(Equal(err != nil))
		g.Expect(addresses).NotTo(ContainElement(Not(HaveField("Address", MatchRegexp(`(?i)^[^@%!\r\n]+@shop\.example$`)))))
	})
}

var _ = Describe("The checker", func() {
	const mail = `file: null, email: {connectionRef: {name: mail}, subject: s, attachment: a.csv, `
	verdict := func(changes string) findings.Verdict {
		w := specs.World()
		w.Connections["mail"], w.Connections["open"] = specs.MailServer(`smtp: {allowedDomains: [shop.example]}`), specs.MailServer("")
		return check.Feed(specs.Daily(changes), nil, w)
	}

	It("previews what only the worker can fill in", func() {
		v := verdict(`forEach: store, file: {name: "{store}_{today}.csv", control: {name: "{file}.ctl", content: "{{\"n\": {rows}}}\n{today}"}}`)
		Expect(v).To(specs.AcceptWith())
		Expect(v.Previews).To(ContainElements(
			findings.Preview{Field: "spec.file.name", Text: "now: ‹store›_2026-10-17.csv"},
			findings.Preview{Field: "spec.file.control.name", Text: "now: ‹file›.ctl"},
			findings.Preview{Field: "spec.file.control.content", Text: `now: {"n": ‹rows›} 2026-10-17`},
		))
	})

	It("says that a placeholder in body is not filled in, and nothing of CSS", func() {
		Expect(verdict(mail + `to: [a@shop.example], body: "As of {today}"}`)).To(specs.AcceptWith("use bodyTemplate"))
		Expect(verdict(mail + `to: [a@shop.example], body: "p {color: red} {{today}}"}`)).To(specs.AcceptWith())
	})

	It("only warns of a sheet's name that a value may make too long", func() {
		Expect(verdict(`forEach: store, file: {name: "{store}.xlsx", xlsx: {sheet: "Weekly stock and sales of {store}"}}`)).To(specs.AcceptWith("will be called"))
	})

	DescribeTable("refuses", func(changes, field, text string) { Expect(verdict(changes)).To(specs.RefuseOnly("spec."+field, text)) },
		Entry(nil, `forEach: store`, "file.name", "put {store} into it"),
		Entry(nil, `forEach: store, file: {name: "{{store}}.csv"}`, "file.name", "put {store} into it"),
		Entry(nil, `forEach: store, file: {name: "{store:yyyy}.csv"}`, "file.name", "no format"),
		Entry(nil, `forEach: "{store}"`, "forEach", "no braces"),
		Entry(nil, `forEach: date`, "forEach", "built-in name"),
		Entry(nil, `forEach: store, set: [{name: Store, value: a}]`, "forEach", "one value"),
		Entry(nil, `forEach: store, file: {folder: "{store}"}, set: [{name: s, value: "{store}"}]`, "set[0].value", "unknown name"),
		Entry(nil, `forEach: store, file: {folder: "{store}"}, ifEmpty: Write`, "ifEmpty", "no value to write for"),
		Entry(nil, `forEach: store, file: null, dataset: {connectionRef: {name: lake}, prefix: p}`, "forEach", "partitionBy"),
		Entry(nil, `file: {control: {name: "{file}", content: a}}`, "file.control.name", "has this name"),
		Entry(nil, `file: {markerSuffix: .ok, control: {name: "{file}.ok", content: a}}`, "file.control.name", "has this name"),
		Entry(nil, `file: {control: {name: "a/b", content: a}}`, "file.control.name", "cannot hold /"),
		Entry(nil, `file: {control: {name: c, content: "{md5}"}}`, "file.control.content", "unknown name"),
		Entry(nil, `parameters: ["rows = 1"], file: {control: {name: c, content: a}}`, "file.control", "{rows}"),
		Entry(nil, `forEach: store, file: {name: "{store}.csv", control: {name: c, content: a}}`, "file.control.name", "put {file} or {store}"),
		Entry(nil, mail+`toColumn: m}`, "email.toColumn", "needs spec.forEach"),
		Entry(nil, `forEach: store, `+strings.Replace(mail, "name: mail", "name: open", 1)+`toColumn: m}`, "email.toColumn", "allowedDomains"),
		Entry(nil, mail+`to: [a@shop.example], body: a, bodyTemplate: b}`, "email.bodyTemplate", "keep one"),
		Entry(nil, mail+`to: [a@shop.example], bodyTemplate: "{yesteday}"}`, "email.bodyTemplate", "did you mean"),
	)
})
