//go:build linux

package atomicity_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/internal/worker/keeper"
	"daybook.dev/daybook/internal/worker/runenv"
	"daybook.dev/daybook/test/support/readers"
)

const (
	tableFolder = "shop/sales"
	metadata    = tableFolder + "/metadata"
)

// sales is a table that is merged by id, and a model of it: a map, to which each committed Run adds its rows.
type sales struct {
	*cluster
	inbox, lake place
	// batchRows is how many rows a refresh brings. Half replace the last one's, so that a data file is rewritten.
	batchRows int
	// batches holds each Run's rows, as lines by id.
	batches map[string]map[int]string
	// history is the Runs that have been seen committed, in order.
	history []string
}

func newSales(c *cluster, inbox, lake newPlace) *sales {
	return &sales{cluster: c, inbox: inbox(c, "inbox"), lake: lake(c, "lake"), batchRows: 100, batches: map[string]map[int]string{}}
}

// newRefresh puts a file into the inbox, and returns the Plan that loads it.
func (s *sales) newRefresh() *plan.Plan {
	p := s.newPlan("sales", map[string]v1alpha1.ConnectionSpec{"inbox": s.inbox.spec, "lake": s.lake.spec})
	p.Datasource = &v1alpha1.DatasourceSpec{
		Mode: v1alpha1.ModeAppend, Keys: []string{"id"},
		Files: &v1alpha1.FilesSource{ConnectionRef: v1alpha1.Reference{Name: "inbox"}, Pattern: p.Run.UID + ".csv"},
	}
	batch := map[int]string{}
	for i := range s.batchRows {
		id := (len(s.batches)*s.batchRows/2 + i) % (2 * s.batchRows)
		batch[id] = fmt.Sprintf("%d,%s/%016x", id, p.Run.UID, random.Uint64())
	}
	s.batches[p.Run.UID] = batch
	s.inbox.write(p.Datasource.Files.Pattern, "id,note\n"+strings.Join(slices.Sorted(maps.Values(batch)), "\n")+"\n")
	return p
}

func (s *sales) refresh() {
	GinkgoHelper()
	p := s.newRefresh()
	Expect(s.run(p)).To(endWith(v1alpha1.OutcomeCommitted))
	s.expectFinished(p)
}

func (s *sales) model() []string {
	rows := map[int]string{}
	for _, run := range s.history {
		maps.Copy(rows, s.batches[run])
	}
	return slices.Sorted(maps.Values(rows))
}

// expectWhole expects that only the pending Runs were added to the history, each at most once, that the rows match the
// model for that history, and that the hint names a version. It returns the newest version.
func (s *sales) expectWhole(pending ...*plan.Plan) int {
	GinkgoHelper()
	hint, hinted := s.lake.read(metadata + "/version-hint.text")
	version, snapshot, history := s.newest()
	if hinted {
		Expect(strconv.Atoi(hint)).To(And(BeNumerically(">", 0), BeNumerically("<=", version)), "the hint")
	}
	Expect(len(history)).To(BeNumerically(">=", len(s.history)), "a commit was lost")
	Expect(slices.Equal(history[:len(s.history)], s.history)).To(BeTrue(), "the history was %v, and is %v", s.history, history)
	for _, run := range history[len(s.history):] {
		Expect(pending).To(ContainElement(HaveField("Run.UID", run)))
		Expect(slices.Contains(s.history, run)).To(BeFalse(), "%s committed twice", run)
		s.history = append(s.history, run)
	}
	if version > 0 {
		Expect(s.rows(snapshot)).To(Equal(s.model()))
		Expect(s.journalled()).To(Equal(s.history), "the journal")
	}
	return version
}

// expectFinished expects the Runs to have committed, and the hint to point other readers at the result.
func (s *sales) expectFinished(runs ...*plan.Plan) {
	GinkgoHelper()
	version := s.expectWhole(runs...)
	for _, p := range runs {
		Expect(s.has(p)).To(BeTrue(), "%s succeeded, and is not in the table", p.Run.UID)
	}
	hint, _ := s.lake.read(metadata + "/version-hint.text")
	Expect(hint).To(Equal(strconv.Itoa(version)), "the hint")
}

func (s *sales) has(p *plan.Plan) bool { return slices.Contains(s.history, p.Run.UID) }

// newest reads the highest version, as docs/contributing/stored-table.md describes it.
func (s *sales) newest() (version int, snapshot string, history []string) {
	GinkgoHelper()
	for _, name := range s.lake.names(metadata) {
		var n int
		if _, err := fmt.Sscanf(name, "v%d.metadata.json", &n); err == nil {
			version = max(version, n)
		}
	}
	if version == 0 {
		return 0, "", nil
	}
	var stored struct {
		Current   json.Number `json:"current-snapshot-id"`
		Snapshots []struct{ Summary map[string]string }
	}
	content, _ := s.lake.read(fmt.Sprintf("%s/v%d.metadata.json", metadata, version))
	Expect(json.Unmarshal([]byte(content), &stored)).To(Succeed(), "version %d", version)
	for i, each := range stored.Snapshots {
		// A commit that merges files has two snapshots.
		if i == 0 || each.Summary["daybook.version"] != stored.Snapshots[i-1].Summary["daybook.version"] {
			history = append(history, each.Summary["daybook.run.uid"])
		}
	}
	return version, stored.Current.String(), history
}

// journalled returns the Run of each file that the journal tells of as loaded.
func (s *sales) journalled() (runs []string) {
	GinkgoHelper()
	p, env := s.reader()
	k, err := keeper.Read(context.Background(), env, p)
	Expect(err).NotTo(HaveOccurred())
	defer k.Close()
	Expect(k.Entries(context.Background(), "", "", func(_ book.Segment, e book.Entry) error {
		if e.Kind == book.Loaded {
			runs = append(runs, e.RunUID)
		}
		return nil
	})).To(Succeed())
	return runs
}

func (s *sales) reader() (*plan.Plan, runenv.Env) {
	p := s.newPlan("sales", map[string]v1alpha1.ConnectionSpec{"lake": s.lake.spec})
	p.Datasource = &v1alpha1.DatasourceSpec{}
	return p, runenv.Env{
		Now: time.Now, Scratch: GinkgoT().TempDir(), ClaimDir: func(string) string { return s.lake.dir },
		Secret: func(string) (map[string][]byte, error) {
			return map[string][]byte{"accessKeyID": []byte(objectStore.AccessKeyID), "secretAccessKey": []byte(objectStore.SecretAccessKey)}, nil
		},
	}
}

func (s *sales) rows(snapshot string) []string {
	GinkgoHelper()
	p, env := s.reader()
	p.Tables[0].Snapshot = snapshot
	var rows [][]*string
	Expect(worker.Show(context.Background(), p, env, 0, func(schema.Columns) error { return nil }, func(row []*string) error {
		rows = append(rows, row)
		return nil
	})).To(Succeed())
	return linesOf(rows)
}

func (s *sales) rowsByPyIceberg(ctx context.Context) []string {
	GinkgoHelper()
	request := readers.Request{Location: s.lake.dir + "/" + tableFolder}
	if s.lake.bucket != "" {
		request.Location = "s3://" + s.lake.bucket + "/" + tableFolder
		request.Properties = readers.S3(objectStore.Endpoint, objectStore.AccessKeyID, objectStore.SecretAccessKey)
	}
	return linesOf(must(readers.PyIceberg(ctx, request)).Rows)
}

func linesOf(rows [][]*string) (lines []string) {
	for _, row := range rows {
		lines = append(lines, *row[0]+","+*row[1])
	}
	slices.Sort(lines)
	return lines
}
