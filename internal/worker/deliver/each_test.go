package deliver_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/xuri/excelize/v2"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("forEach, to files", func() {
	var n *rig.Nights
	outbox := func() rig.Files { return rig.FilesBelow(Default, n.Outbox("")) }
	collect := func() rig.Files {
		files := outbox()
		for name := range files {
			Expect(os.Remove(n.Outbox(name))).To(Succeed())
		}
		return files
	}
	BeforeEach(func() {
		n = rig.NewNights(rig.NewShop(), `forEach: _param_store, file: {name: "{_param_store}_{yesterday:dd}.csv"}`)
	})

	It("gives each value its rows, and records each", func() {
		n.Pass(1)
		Expect(outbox()).To(Equal(rig.Files{"MI_01.csv": "id\n11\n", "RM_01.csv": "id\n12\n"}))
		Expect(n.Entries(book.Delivered)).To(HaveExactElements(
			And(HaveField("Value", "_param_store=MI"), HaveField("Name", "MI_01.csv"), HaveField("Rows", int64(1)), HaveField("SHA256", HaveLen(64))),
			HaveField("Name", "RM_01.csv"), And(HaveField("ForEach", "_param_store"), HaveField("Rows", int64(2))),
		))
		Expect(n.Copy().Days).To(ConsistOf(And(HaveField("State", book.Complete), HaveField("Rows", int64(2)))))
		collect()
		Expect(n.Follow(1)).To(ends(v1alpha1.OutcomeUpToDate))
		Expect(n.Repair(1, 0)).To(HaveField("Written", HaveLen(2)))
	})

	It("keeps awkward values apart and inside the folder, whichever others there are", func() {
		s := rig.NewShop()
		s.Load("a.csv", "n\n1\n")
		s.UseSFTP(servers.SFTPOptions{})
		s.Output.ForEach, s.Output.Select, s.Output.File.Folder, s.Output.File.Name = "store", []string{"i"}, "{store}", "{store}.csv"
		s.Output.Query = `SELECT unnest(v) AS store, generate_subscripts(v, 1) AS i
			FROM (SELECT ['Milano', 'milano ', 'Milano ', NULL, 'null', '', '..', '../x', 'a/b', 'a_b', repeat('x', 300), repeat('x', 301), '‹store›'] AS v)`
		Expect(s.Deliver()).To(HaveField("RowsWritten", int64(13)))
		files, folded := rig.FilesBelow(Default, s.Outbox("")), map[string]bool{}
		for name := range files {
			Expect(name).To(MatchRegexp(`^[\w~]+/[\w~]+\.csv$`))
			folded[strings.ToLower(name)] = true
		}
		Expect(folded).To(HaveLen(13))
		s.Where("i", v1alpha1.Equals, "2")
		alone := specs.Must(s.Deliver()).Written
		Expect(alone).To(HaveLen(1))
		Expect(files).To(HaveKeyWithValue(alone[0], "i\n2\n"))
	})

	It("writes neither of two values that differ only in letter case, and the others", func() {
		s := rig.NewShop()
		s.Load("a.csv", "n\n1\n")
		s.Output.ForEach, s.Output.File.Name, s.Output.Query = "store", "{store}.csv", `SELECT unnest(['MI', 'Roma', 'mi']) AS store`
		Expect(rig.ErrorOf(s.Deliver())).To(MatchError(ContainSubstring("2 of 3 values did not go: store=MI: store=MI and store=mi could both write")))
		Expect(rig.FilesBelow(Default, s.Outbox(""))).To(Equal(rig.Files{"2026/Roma.csv": "store\nRoma\n"}))
	})

	It("refuses more values than the limit, and a column that is not there, before anything is written", func() {
		n.Daily.Spec.Where, n.Daily.Spec.Query = nil, "SELECT range AS id, range AS _param_store FROM range(1001)"
		n.PutBoth(1)
		Expect(n.Refresh(1)).To(Succeed())
		Expect(rig.ErrorOf(n.Follow(1))).To(rig.FailPermanently("limit of 1000 values"))
		n.Daily.Spec.Query = "SELECT id FROM stores"
		Expect(rig.ErrorOf(n.Follow(1))).To(rig.FailPermanently(`spec.forEach: there is no column "_param_store"`))
		Expect(outbox()).To(BeEmpty())
	})

	It("escapes a formula that only one value has", func() {
		s := rig.NewShop()
		s.Load("a.csv", "store,note\nMI,a\nRM,=1+1\n")
		s.Output.ForEach, s.Output.File.Folder, s.Output.File.Name = "store", "", "{store}.csv"
		Expect(s.Deliver()).To(ends(v1alpha1.OutcomeDelivered))
		Expect(rig.FilesBelow(Default, s.Outbox(""))).To(Equal(rig.Files{"MI.csv": "store,note\nMI,a\n", "RM.csv": "store,note\nRM,\"'=1+1\"\n"}))
	})

	It("writes nothing in a dry run", func() {
		n.PutBoth(1)
		Expect(n.Refresh(1)).To(Succeed())
		Expect(n.Run(n.Plan(n.Daily, v1alpha1.TriggerCLI, n.Now, v1alpha1.RunSpec{DryRun: true}))).To(
			HaveField("Found", ConsistOf("would write 2 rows to MI_01.csv, RM_01.csv, with the columns id")))
		Expect(outbox()).To(BeEmpty())
	})

	It("sends again only the value whose rows changed, and only as redeliver says", func() {
		n.Pass(1)
		collect()
		n.Put("RM", 1, 120)
		n.Correct(1)
		n.Sync()
		Expect(n.Settle()).To(BeZero())
		Expect(n.States()).To(ConsistOf(book.StateOutdated))
		n.Daily.Spec.Redeliver = &v1alpha1.Redelivery{}
		n.Sync()
		Expect(n.Settle()).To(Equal(1))
		Expect(outbox()).To(Equal(rig.Files{"RM_01.csv": "id\n120\n"}))
		Expect(n.States()).To(ConsistOf(book.Complete))
	})

	It("sends a late store its first file unasked, and no other a second", func() {
		n.Put("MI", 1, 11)
		Expect(n.Refresh(1)).To(Succeed())
		Expect(n.Follow(1)).To(HaveField("Written", ConsistOf("MI_01.csv")))
		collect()
		n.Put("MI", 1, 110)
		n.Put("RM", 1, 12)
		n.Correct(1)
		n.Sync()
		Expect(n.Copy().Days).To(ConsistOf(HaveField("Names", ConsistOf("_param_store=RM"))))
		Expect(n.Settle()).To(Equal(1))
		Expect(collect()).To(Equal(rig.Files{"RM_01.csv": "id\n12\n"}))
		n.Sync()
		Expect(n.States()).To(ConsistOf(book.StateOutdated))
		Expect(n.Repair(1, 3)).To(HaveField("Written", ConsistOf("MI_01.csv")))
		Expect(n.States()).To(ConsistOf(book.Complete))
	})

	It("gives no store a second copy in the repair that a late store gets", func() {
		n.Put("MI", 1, 11)
		Expect(n.Refresh(1)).To(Succeed())
		Expect(n.Follow(1)).To(ends(v1alpha1.OutcomeDelivered))
		collect()
		n.Put("MI", 1, 110)
		n.Put("RM", 1, 12)
		n.Correct(1)
		n.Sync()
		Expect(n.Repair(1, 2)).To(ends(v1alpha1.OutcomeDelivered))
		Expect(collect()).To(Equal(rig.Files{"RM_01.csv": "id\n12\n"}))
		Expect(n.States()).To(ConsistOf(book.StateOutdated))
	})

	It("does not take a store whose rows went and came back for a late one", func() {
		n.Pass(1)
		collect()
		n.Put("RM", 1)
		n.Correct(1)
		n.Sync()
		Expect(n.Repair(1, 2)).To(HaveField("Notes", ContainElement(ContainSubstring("rows are gone: _param_store=RM"))))
		n.Put("RM", 1, 12)
		n.Correct(1)
		n.Sync()
		Expect(n.Settle()).To(BeZero())
		Expect(outbox()).To(BeEmpty())
		Expect(n.Repair(1, 3)).To(HaveField("Written", ConsistOf("RM_01.csv")))
	})

	It("leaves the day to a person when a value has lost all its rows", func() {
		n.Daily.Spec.Redeliver = &v1alpha1.Redelivery{}
		n.Pass(1)
		n.Put("RM", 1)
		n.Correct(1)
		n.Sync()
		Expect(n.Settle()).To(BeZero())
		Expect(n.Copy().Days).To(ConsistOf(HaveField("Reason", ContainSubstring("would leave rows that are gone"))))
	})

	It("finds a file whose Run was killed, and goes on with the next", func() {
		n.Pass(1)
		n.Forget(4)
		Expect(os.Remove(n.Outbox("RM_01.csv"))).To(Succeed())
		n.Now = n.Now.Add(2 * time.Hour)
		n.Sync()
		Expect(n.Copy().Days).To(ConsistOf(And(HaveField("Names", HaveLen(2)), HaveField("Uncertain", false))))
		Expect(n.Settle()).To(Equal(1))
		Expect(n.Entries(book.Intent)).To(HaveExactElements(HaveField("Name", "MI_01.csv"), HaveField("Name", "RM_01.csv")))
		Expect(n.States()).To(ConsistOf(book.Complete))
	})

	It("puts no older rows over those of a later delivery that is not yet whole", func() {
		n.Daily.Spec.File.Name = "{_param_store}.csv"
		Expect(os.MkdirAll(n.Outbox("RM.csv/in-the-way"), 0o755)).To(Succeed())
		n.PutBoth(1)
		Expect(n.Refresh(1)).To(Succeed())
		n.PutBoth(2)
		Expect(n.Refresh(2)).To(Succeed())
		Expect(rig.ErrorOf(n.Follow(2))).To(MatchError(ContainSubstring("1 of 2 values did not go")))
		Expect(os.RemoveAll(n.Outbox("RM.csv"))).To(Succeed())
		Expect(n.Repair(1, 1)).To(ends(v1alpha1.OutcomeDelivered))
		Expect(outbox()).To(Equal(rig.Files{"MI.csv": "id\n21\n", "RM.csv": "id\n12\n"}))
	})
})

var _ = Describe("forEach, by mail", func() {
	var n *rig.Nights
	var server *servers.Mailpit
	// put writes day 1's file of a store, with a row for each address.
	put := func(store string, id int, addresses ...string) {
		content := "id,manager\n"
		for _, address := range addresses {
			content += fmt.Sprintf("%d,%s\n", id, address)
		}
		Expect(os.WriteFile(filepath.Join(n.Claims, "inbox", store+"_01.csv"), []byte(content), 0o644)).To(Succeed())
	}
	// mailed empties the mailbox, and returns what each recipient got.
	mailed := func() map[string]string {
		got := map[string]string{}
		for _, m := range specs.Must(server.Take()) {
			for _, to := range m.To {
				got[to.Address] += string(m.Attachments[0].Content)
			}
		}
		return got
	}
	recipients := func() []string { return slices.Sorted(maps.Keys(mailed())) }
	BeforeEach(func() {
		server = specs.Must(servers.StartMailpit(servers.MailpitOptions{AllowedRecipients: "^(mi|rm|to|boss)@"}))
		DeferCleanup(server.Stop)
		n = rig.NewNights(rig.NewShop(), `forEach: _param_store, file: null, email: {connectionRef: {name: mail}, toColumn: manager,
  subject: "{_param_store}, {yesterday}", attachment: "{_param_store}.csv"}`)
		n.Sales.Spec.Variables[0] = "store = MI, RM, TO"
		n.Connections["mail"] = specs.MailServer(fmt.Sprintf("smtp: {host: %s, port: %d, tls: None, allowedDomains: [shop.example]}", server.Host, server.Port)).Spec
		put("MI", 1, "mi@shop.example")
		put("RM", 2, "rm@shop.example; Boss <boss@shop.example>")
		put("TO", 3, "to@shop.example")
	})

	It("sends each store its own rows, under a Message-ID of its own", func() {
		n.Daily.Spec.Flow, n.Daily.Spec.Email.HTML, n.Daily.Spec.Email.BodyTemplate = "R&D", true, "<style>p {{color: red}}</style>\n{flow} {_param_store} {yesterday}"
		Expect(n.Refresh(1)).To(Succeed())
		Expect(n.Follow(1)).To(HaveField("RowsWritten", int64(3)))
		mails := specs.Must(server.Messages())
		Expect(mails).To(ContainElement(And(HaveField("Subject", "RM, 2026-10-01"), HaveField("HTML", MatchRegexp(`^<style>p {color: red}</style>\s+R&amp;D RM 2026-10-01`)))))
		Expect(map[string]bool{mails[0].MessageID: true, mails[1].MessageID: true, mails[2].MessageID: true}).To(HaveLen(3))
		Expect(mailed()).To(Equal(map[string]string{
			"mi@shop.example": "id\n1\n", "rm@shop.example": "id\n2\n", "boss@shop.example": "id\n2\n", "to@shop.example": "id\n3\n",
		}))
		Expect(n.Entries(book.Delivered)).To(ContainElement(And(HaveField("Name", "RM.csv"), HaveField("Recipients", ConsistOf("rm@shop.example", "boss@shop.example")))))
	})

	It("escapes a value in an HTML body, and not in the workbook's title or sheet", func() {
		n.Daily.Spec.Query, n.Daily.Spec.Where = "SELECT 'M&S' AS _param_store, 1 AS id, 'mi@shop.example' AS manager", nil
		email := n.Daily.Spec.Email
		email.HTML, email.BodyTemplate, email.Attachment = true, "{_param_store}", "a.xlsx"
		email.XLSX = &v1alpha1.XLSXWriting{Sheet: "Stock of {_param_store}", Title: "Stock of {_param_store}"}
		Expect(n.Refresh(1)).To(Succeed())
		Expect(n.Follow(1)).To(ends(v1alpha1.OutcomeDelivered))
		Expect(server.Messages()).To(ConsistOf(HaveField("HTML", HavePrefix("M&amp;S"))))
		workbook := specs.Must(excelize.OpenReader(strings.NewReader(mailed()["mi@shop.example"])))
		DeferCleanup(workbook.Close)
		Expect(workbook.GetCellValue("Stock of M&S", "A1")).To(Equal("Stock of M&S"))
	})

	DescribeTable("goes on past a bad address, and later sends only that store", func(cause string, addresses ...string) {
		put("MI", 1, addresses...)
		Expect(n.Refresh(1)).To(Succeed())
		Expect(rig.ErrorOf(n.Follow(1))).To(And(rig.FailPermanently("1 of 3 values did not go: _param_store=MI: "), MatchError(ContainSubstring(cause))))
		Expect(recipients()).To(ConsistOf("boss@shop.example", "rm@shop.example", "to@shop.example"))
		Expect(n.Copy().Days).To(ConsistOf(And(HaveField("State", book.StateFailed), HaveField("Names", ConsistOf("_param_store=MI")), HaveField("Uncertain", false))))

		put("MI", 1, "mi@shop.example")
		n.Now = n.Now.Add(2 * time.Hour)
		n.Correct(1)
		n.Sync()
		Expect(n.Settle()).To(Equal(1))
		Expect(recipients()).To(ConsistOf("mi@shop.example"))
		Expect(n.States()).To(ConsistOf(book.Complete))
	},
		Entry("that the server refuses", "refused the recipient", "gone@shop.example"),
		Entry("of another domain", "does not allow the domain", "mi@other.example"),
		Entry("that is none", "write one address", "n/a"),
		Entry("that is empty", "no address", ""),
		Entry("that is another store's in one row", "its rows differ", "mi@shop.example", "to@shop.example"),
	)

	It("does not hide a change to rows that went while another value was owed", func() {
		put("MI", 1, "gone@shop.example")
		Expect(n.Refresh(1)).To(Succeed())
		Expect(rig.ErrorOf(n.Follow(1))).To(HaveOccurred())
		mailed()
		put("MI", 1, "mi@shop.example")
		put("TO", 30, "to@shop.example")
		n.Correct(1)
		Expect(n.Repair(1, 1)).To(ends(v1alpha1.OutcomeDelivered))
		Expect(recipients()).To(ConsistOf("mi@shop.example"))
		Expect(n.States()).To(ConsistOf(book.StateOutdated))
		Expect(n.Repair(1, 2)).To(ends(v1alpha1.OutcomeDelivered))
		Expect(mailed()).To(Equal(map[string]string{"to@shop.example": "id\n30\n"}))
		Expect(n.States()).To(ConsistOf(book.Complete))
	})

	It("leaves a mail of unknown outcome to repair, and sends the others", func() {
		Expect(n.Refresh(1)).To(Succeed())
		Expect(n.Follow(1)).To(ends(v1alpha1.OutcomeDelivered))
		n.Forget(4)
		mailed()
		n.Now = n.Now.Add(2 * time.Hour)
		n.Sync()
		Expect(n.Settle()).To(Equal(1))
		Expect(recipients()).To(ConsistOf("to@shop.example"))
		n.Now = n.Now.Add(48 * time.Hour)
		n.Sync()
		Expect(n.Settle()).To(BeZero())
		Expect(n.Copy().Days).To(ConsistOf(And(HaveField("Uncertain", true), HaveField("Names", ConsistOf("_param_store=RM")))))
		Expect(n.Repair(1, 1)).To(ends(v1alpha1.OutcomeDelivered))
		Expect(recipients()).To(ConsistOf("boss@shop.example", "rm@shop.example"))
		Expect(n.States()).To(ConsistOf(book.Complete))
	})

	DescribeTable("repeats nothing in a Run's next attempt", func(ctx context.Context, spec v1alpha1.RunSpec) {
		n.Daily.Spec.Parameters = []string{"tag = a"}
		put("RM", 2, "gone@shop.example")
		Expect(n.Refresh(1)).To(Succeed())
		p := n.Plan(n.Daily, v1alpha1.TriggerCLI, n.Now, spec)
		Expect(rig.ErrorOf(worker.Run(ctx, p, n.Env))).To(HaveOccurred())
		Expect(recipients()).To(HaveLen(2))
		Expect(rig.ErrorOf(worker.Run(ctx, p, n.Env))).To(MatchError(ContainSubstring("1 of 3 values did not go: _param_store=RM")))
		Expect(recipients()).To(BeEmpty())
	}, Entry("by hand", v1alpha1.RunSpec{}), Entry("with parameters of its own", v1alpha1.RunSpec{Parameters: []string{"tag = b"}}))

	It("asks a server that takes no mail only once", func() {
		Expect(n.Refresh(1)).To(Succeed())
		Expect(server.Refuse(servers.MailSender, 451)).To(Succeed())
		Expect(rig.ErrorOf(n.Follow(1))).To(And(MatchError(ContainSubstring("3 of 3 values")), Not(Satisfy(fault.IsPermanent))))
		Expect(n.Entries(book.Failed)).To(HaveExactElements(HaveField("Value", "_param_store=MI"), HaveField("Value", "")))
		Expect(n.Copy().Days).To(ConsistOf(HaveField("Missing", 3)))
	})
})
