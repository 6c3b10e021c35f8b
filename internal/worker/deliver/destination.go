package deliver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/runenv"
)

const (
	// listFor is how long a delivery looks for hidden files in one folder, which may be huge.
	listFor = 3 * time.Second
	// clockMargin allows for a server that gives local times, or whose clock is wrong.
	clockMargin = 24 * time.Hour
)

// destination is where an Output's rows go.
type destination interface {
	// encode gets the rows ready. It connects to nothing, since servers drop idle connections. A dataset and a
	// database leave the encoding of each part to send, which keeps scratch space and memory small.
	encode(ctx context.Context, rows chosenRows) (payload, error)
	// check is the dry run: it connects, finds what would stop a delivery, and changes nothing. The result's Written
	// has the names that would be written.
	check(ctx context.Context, rows chosenRows) (v1alpha1.RunResult, error)
	// find asks what became of an Intent that nothing has closed.
	find(ctx context.Context, intent book.Entry) (finding, error)
}

// finding is a destination's answer about an Intent.
type finding int

const (
	cannotTell finding = iota
	arrived
	notArrived
	// harmless means that sending it again finishes it, and repeats nothing that matters.
	harmless
)

// sending is what a payload and the journal tell each other.
type sending struct {
	// id stands for the Output, the at and the revision.
	id string
	// entry must describe what is sent before the gate is passed.
	entry *book.Entry
	gate  *connector.Gate
	// abandoned, if set, is an Intent that never arrived, and may have left a hidden file.
	abandoned *book.Entry
	// parts are the files of a delivery that has several.
	parts []book.Entry
	// hasOtherRows says that the destination had this id already, with the rows of the entry's new Digest.
	hasOtherRows bool
	// outdated, if set, follows Delivered.
	outdated *book.Entry
}

// payload is rows that are ready for one destination.
type payload interface {
	// send returns what was written, also after a failure. It sets the Outcome and RowsWritten only on success.
	send(ctx context.Context, out *sending) (v1alpha1.RunResult, error)
}

func destinationOf(j job, from tables) destination {
	switch to := j.resolved; {
	case to.Email != nil:
		return emailDestination{j, to.Email}
	case to.Dataset != nil:
		return datasetDestination{j, to.Dataset}
	case to.Database != nil:
		return databaseDestination{j, to.Database, from}
	default:
		return fileDestination{job: j, file: to.File, spec: j.plan.Output.File, secret: j.secret()}
	}
}

func asDryRun(result v1alpha1.RunResult, rows chosenRows) v1alpha1.RunResult {
	summary := "would write nothing: " + noPartition
	if len(result.Written) > 0 {
		summary = fmt.Sprintf("would write %s to %s, with the columns %s",
			report.Count(rows.count, "row"), report.Some(result.Written, ", "), strings.Join(rows.Columns.Names(), ", "))
	}
	result.Outcome, result.Found = v1alpha1.OutcomeDryRun, slices.Insert(result.Found, 0, summary)
	return result
}

// openStore connects to the store of a file or a dataset.
func openStore(ctx context.Context, j job) (_ connector.Store, err error) {
	name, spec := j.plan.Destination()
	if j.shared == nil {
		return j.env.OpenStore(ctx, name, spec)
	}
	if j.shared.Store == nil {
		j.shared.Store, err = j.env.OpenStore(ctx, name, spec)
	}
	j.shared.isUnreachable = err != nil
	return j.shared, err
}

// sharedStore is one connection for all the values of forEach. Only drop ends it.
type sharedStore struct {
	connector.Store
	isUnreachable bool
}

func (*sharedStore) Close() error { return nil }

func (s *sharedStore) drop() {
	if s.Store != nil {
		_ = s.Store.Close()
	}
	s.Store = nil
}

// checkFolder refuses a folder that is missing and may not be made.
func checkFolder(ctx context.Context, j job, store connector.Store, folder string, mayCreate bool) error {
	name, spec := j.plan.Destination()
	if mayCreate || folder == "" || connections.KindOf(&spec).NoFolders {
		return nil
	}
	_, err := store.Stat(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return runenv.ConnectionLabel(name, spec).On(connector.NoFolder(folder))
	}
	return err
}

// describeFile puts a local file's size and SHA-256 into an entry.
func describeFile(e *book.Entry, name, local string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	e.Bytes, err = io.Copy(sum, file)
	e.Name, e.SHA256 = name, hex.EncodeToString(sum.Sum(nil))
	return err
}

// upload delivers a local file of the entry's delivery, and returns the result with that file added.
func upload(ctx context.Context, j job, store connector.Store, of book.Entry, file connector.Delivery, result v1alpha1.RunResult) (v1alpha1.RunResult, error) {
	info, err := os.Stat(file.LocalFile)
	if err != nil {
		return result, err
	}
	file.Token, file.Mark = j.plan.Run.UID, j.ownMark()+markOf(of, file.Path)
	if err := store.Deliver(ctx, file); err != nil {
		return result, err
	}
	result.Written, result.BytesWritten = append(result.Written, file.Path), result.BytesWritten+info.Size()
	return result, nil
}

// ownMark begins the mark of each of the Output's hidden files. The tables tell it from a namesake on another cluster.
func (j job) ownMark() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "hidden %s/%s %x", j.plan.Namespace, cmp.Or(j.plan.Output.RenamedFrom, j.plan.Name), j.secret()))
	return hex.EncodeToString(sum[:8])
}

// markOf ends a mark. It is the same for the uploads to one name that the journal lets only one Run finish.
func markOf(e book.Entry, name string) string {
	period := e.Day
	if e.Aside {
		period = e.RunUID
	} else if !e.Time.IsZero() {
		period = strconv.FormatInt(e.Time.Unix(), 10)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", period, e.Value, path.Base(name)))
	return hex.EncodeToString(sum[:6])
}

// hiddenFileOf returns where the file of an Intent waited for its name.
func hiddenFileOf(intent book.Entry) string {
	return connector.Delivery{Path: intent.Name, Token: intent.RunUID, Mark: intent.Fingerprint + markOf(intent, intent.Name)}.HiddenPath()
}

// hiddenFilesOfIntents reads the whole journal.
func (j job) hiddenFilesOfIntents(ctx context.Context) (map[string]bool, error) {
	files := map[string]bool{}
	return files, j.keeper.Entries(ctx, "", "", func(_ book.Segment, e book.Entry) error {
		if e.Kind == book.Intent {
			files[hiddenFileOf(e)] = true
		}
		return nil
	})
}

// sweep removes the hidden files that killed Runs of this Output left beside the names. The caller's Intent must be
// open: another Run's upload of the same delivery can then never get its name. It harms nothing if a file stays.
func sweep(ctx context.Context, j job, store connector.Store, of book.Entry, names ...string) {
	for _, name := range names {
		own, folder := connector.Delivery{Path: name, Token: j.plan.Run.UID, Mark: j.ownMark() + markOf(of, name)}, path.Dir(name)
		j.hidden[folder] = slices.DeleteFunc(hiddenIn(ctx, j, store, folder), func(file connector.Entry) bool {
			isOvertaken := connector.HasMark(file.Path, own.Mark) && file.Path != own.HiddenPath()
			if !isOvertaken && !isForgotten(j, file) {
				return false
			}
			if err := store.Remove(ctx, file.Path); err != nil {
				j.env.Log.Info("what a killed Run left cannot be removed", "error", err)
			}
			return true
		})
	}
}

// hiddenIn lists a folder once in a Run, and reads the journal if a sweep of it will need that.
func hiddenIn(ctx context.Context, j job, store connector.Store, folder string) []connector.Entry {
	files, isListed := j.hidden[folder]
	if _, spec := j.plan.Destination(); isListed || connections.KindOf(&spec).NoFolders || connections.WritesDirectly(&spec) {
		return files
	}
	ctx, cancel := context.WithTimeout(ctx, listFor)
	defer cancel()
	files, _ = connector.ListHidden(ctx, store, folder, j.ownMark()) // A drop box lets no one look.
	if j.hidden[folder] = files; len(files) > 0 {
		_, _ = j.proofs() // isForgotten gets the error again.
	}
	return files
}

// isForgotten reports a hidden file whose Run has timed out long ago, unless it is what shows that an Intent did not arrive.
func isForgotten(j job, file connector.Entry) bool {
	if file.ModTime.Unix() <= 0 || j.env.Now().Sub(file.ModTime) < j.plan.Output.TimeoutOrDefault()+clockMargin {
		return false
	}
	isProof, err := j.proofs()
	return err == nil && !isProof[file.Path]
}
