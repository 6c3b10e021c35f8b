package deliver_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

func ends(outcome v1alpha1.Outcome) OmegaMatcher { return HaveField("Outcome", outcome) }

func mailing(changes string) (*rig.Nights, *servers.Mailpit) {
	server := specs.Must(servers.StartMailpit(servers.MailpitOptions{}))
	DeferCleanup(server.Stop)
	n := rig.NewNights(rig.NewShop(), `file: null, email: {connectionRef: {name: mail}, to: [a@shop.example], bcc: [b@shop.example], subject: s, attachment: "{yesterday:dd}.csv"}, `+changes)
	n.Connections["mail"] = specs.MailServer(fmt.Sprintf("smtp: {host: %s, port: %d, tls: None}", server.Host, server.Port)).Spec
	return n, server
}

var _ = Describe("The journal of an Output", func() {
	var n *rig.Nights
	BeforeEach(func() { n = rig.NewNights(rig.NewShop(), "") })

	It("says what was sent, and lets only a person send a time again", func() {
		n.Pass(1)
		const content = "id\n11\n12\n"
		Expect(n.Entries(book.Delivered)).To(ConsistOf(And(
			HaveField("Day", "2026-10-01"), HaveField("At", rig.Night(1)), HaveField("Name", "01.csv"), HaveField("Rows", int64(2)), HaveField("Revision", 1),
			HaveField("Bytes", int64(len(content))), HaveField("SHA256", fmt.Sprintf("%x", sha256.Sum256([]byte(content)))),
			HaveField("Reads", ConsistOf(And(HaveField("Datasource", "stores"), HaveField("Snapshot", Not(BeEmpty()))))),
		)))
		Expect(os.Remove(n.Outbox("01.csv"))).To(Succeed())
		Expect(n.Follow(1)).To(ends(v1alpha1.OutcomeUpToDate))
		Expect(n.Repair(1, 1)).To(ends(v1alpha1.OutcomeUpToDate))
		Expect(n.Outbox("01.csv")).NotTo(BeAnExistingFile())
		Expect(n.Repair(1, 0)).To(ends(v1alpha1.OutcomeDelivered))
		Expect(os.ReadFile(n.Outbox("01.csv"))).To(BeEquivalentTo(content))
		Expect(n.Copy().Days).To(ConsistOf(And(HaveField("State", book.Complete), HaveField("Revision", 2))))
	})

	It("settles no day by a Run with parameters of its own", func() {
		n.Daily.Spec.Parameters = []string{"tag = a"}
		n.PutBoth(1)
		Expect(n.Refresh(1)).To(Succeed())
		Expect(n.Run(n.Plan(n.Daily, v1alpha1.TriggerCLI, rig.Night(1), v1alpha1.RunSpec{Parameters: []string{"tag = b"}}))).To(ends(v1alpha1.OutcomeDelivered))
		Expect(n.Follow(1)).To(ends(v1alpha1.OutcomeDelivered))
		Expect(n.Entries(book.Delivered)).To(HaveExactElements(HaveField("Aside", true), HaveField("Aside", false)))
	})

	It("goes with a renamed Output only under renamedFrom, and otherwise owes nothing for the past", func() {
		n.Pass(1)
		Expect(n.Refresh(2)).NotTo(Succeed())
		n.PutBoth(2)
		n.Correct(2)
		n.Now = n.Now.Add(time.Hour)
		n.Daily.Name, n.Daily.UID, n.Daily.Status = "nightly", "nightly-1", v1alpha1.OutputStatus{}
		n.Sync()
		Expect(n.Copy()).To(And(HaveField("Days", BeEmpty()), HaveField("Agenda.Due", BeEmpty())))
		n.Daily.Spec.RenamedFrom, n.Daily.Status = "daily", v1alpha1.OutputStatus{}
		Expect(n.Follow(1)).To(ends(v1alpha1.OutcomeUpToDate))
		Expect(n.States()).To(HaveExactElements(book.Complete, book.Missing))
	})

	It("sends no night again after a restore, until a person asks", func() {
		n.Pass(1, 2, 3)
		n.Forget(4)
		Expect(os.Remove(n.Outbox("02.csv"))).To(Succeed())
		n.Daily.UID, n.Daily.Status = "daily-2", v1alpha1.OutputStatus{}
		n.Daily.Status.Book.Since = metav1.NewTime(n.Now.Add(time.Hour))
		n.Pass(4)
		Expect(n.Settle()).To(BeZero())
		Expect(n.Follow(2)).To(ends(v1alpha1.OutcomeSkipped))
		Expect(n.Outbox("02.csv")).NotTo(BeAnExistingFile())
		Expect(n.Copy().Days).To(HaveExactElements(HaveField("Uncertain", false), HaveField("Uncertain", true), HaveField("Uncertain", true), HaveField("Uncertain", false)))
		Expect(n.Repair(2, 1)).To(ends(v1alpha1.OutcomeDelivered))
	})

	It("keeps the cause of a day that was left to a person, after a restore", func() {
		n.Pass(1)
		n.Daily.Spec.Select = []string{"id", "_param_store"}
		n.Put("RM", 1, 130)
		n.Correct(1)
		n.Daily.UID, n.Daily.Status = "daily-2", v1alpha1.OutputStatus{}
		n.Daily.Status.Book.Since = metav1.NewTime(n.Now.Add(time.Hour))
		n.Now = n.Now.Add(2 * time.Hour)
		n.Sync()
		Expect(n.Copy().Days).To(ConsistOf(And(HaveField("State", book.StateOutdated), HaveField("Uncertain", false), HaveField("Reason", ContainSubstring("so has the spec")))))
	})

	Context("with an intent that nothing closed", func() {
		// stop leaves the journal as a worker that is killed just after sending does.
		stop := func() book.Entry {
			n.Pass(1)
			n.Forget(1)
			n.Now = n.Now.Add(2 * time.Hour)
			return n.Entries(book.Intent)[0]
		}

		It("waits for the Run that may still be sending", func() {
			n.Pass(1)
			n.Forget(1)
			Expect(rig.ErrorOf(n.Follow(1))).To(And(MatchError(ContainSubstring("Run run-2 may be sending")), Not(Satisfy(fault.IsPermanent))))
		})

		DescribeTable("finds the file, and does not write it again", func(use func()) {
			use()
			intent := stop()
			n.Sync()
			Expect(n.Copy().Days).To(ConsistOf(And(HaveField("State", book.StateFailed), HaveField("Uncertain", false))))
			Expect(n.Settle()).To(Equal(1))
			Expect(n.Entries(book.Intent)).To(HaveLen(1))
			Expect(n.Entries(book.Delivered)).To(ConsistOf(And(HaveField("RunUID", intent.RunUID), HaveField("SHA256", intent.SHA256))))
			Expect(n.States()).To(ConsistOf(book.Complete))
		},
			Entry("on OpenSSH", func() { n.UseSFTP(servers.SFTPOptions{}) }), Entry("on MinIO", func() { n.UseBucket("outbox") }),
		)

		It("leaves a file that may have been collected to repair", func() {
			stop()
			Expect(os.Remove(n.Outbox("01.csv"))).To(Succeed())
			n.Sync()
			Expect(n.Settle()).To(Equal(1))
			Expect(n.Copy().Days).To(ConsistOf(HaveField("Uncertain", true)))
			Expect(n.Outbox("01.csv")).NotTo(BeAnExistingFile())
			Expect(n.Repair(1, 1)).To(ends(v1alpha1.OutcomeDelivered))
			Expect(n.States()).To(ConsistOf(book.Complete))
		})

		It("leaves a mail to repair, which keeps its Message-ID", func() {
			var server *servers.Mailpit
			n, server = mailing("")
			Expect(stop().Recipients).To(Equal([]string{"a@shop.example", "b@shop.example"}))
			Expect(rig.ErrorOf(n.Follow(1))).To(rig.FailPermanently("not known whether that arrived: if it did not, send it with kubectl daybook repair output/daily --day 2026-10-01"))
			Expect(n.Copy()).To(And(HaveField("Days", ConsistOf(HaveField("Uncertain", true))), HaveField("Agenda.Due", BeEmpty())))
			first := specs.Must(server.Messages())
			Expect(first).To(HaveLen(1))
			Expect(n.Repair(1, 1)).To(ends(v1alpha1.OutcomeDelivered))
			Expect(server.Messages()).To(HaveExactElements(HaveField("MessageID", first[0].MessageID), HaveField("MessageID", first[0].MessageID)))
		})
	})

	It("knows that a file whose rename was refused did not arrive", func() {
		n.UseSFTP(servers.SFTPOptions{Deny: []string{"rename", "posix-rename"}})
		n.PutBoth(1)
		Expect(n.Refresh(1)).To(Succeed())
		Expect(rig.ErrorOf(n.Follow(1))).To(rig.FailPermanently("refused to rename"))
		Expect(n.Entries(book.Refused)).To(HaveLen(1))
		Expect(n.Copy().Days).To(ConsistOf(And(HaveField("State", book.StateFailed), HaveField("Uncertain", false))))
	})
})
