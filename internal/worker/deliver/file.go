package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/write"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/protocol/report"
)

// fileDestination is one file on a store.
type fileDestination struct {
	job
	file *resolve.File
	spec *v1alpha1.FileDestination
	// secret makes a PGP file the same on a retry.
	secret []byte
	// signed is the key of a sealed file that is signed, and so has other bytes each time.
	signed *archive.Session
}

// filePayload is the finished file in scratch.
type filePayload struct {
	to    fileDestination
	local string
	rows  int64
	notes []string
}

func (d fileDestination) check(ctx context.Context, rows chosenRows) (result v1alpha1.RunResult, _ error) {
	if err := write.CheckWorkbook(rows.Columns, d.file.XLSX); err != nil {
		return result, err
	}
	if err := checkKeys(d.job, d.file.Layout); err != nil {
		return result, err
	}
	if len(d.file.XLSX.Totals) > 0 { // Only the values show whether Excel can add them up.
		local, _, err := encodeFile(ctx, d.job, rows, d.file.Layout)
		if err != nil {
			return result, err
		}
		defer os.Remove(local)
	}
	if result.Written = []string{d.path()}; d.file.Control != nil {
		result.Found = []string{"would describe it in " + d.file.Control.Path(d.path())}
	}
	store, err := openStore(ctx, d.job)
	if err != nil {
		return result, err
	}
	defer store.Close()
	if err := checkFolder(ctx, d.job, store, d.file.Folder, d.file.CreateFolder); err != nil {
		return result, err
	}
	if _, found, err := d.stat(ctx, store); !found {
		return result, err
	}
	result.Notes = []string{d.nameIsTaken()}
	if d.spec.IfExists != v1alpha1.IfExistsFail {
		return result, nil
	}
	// A file with the same bytes would count as delivered.
	encoded, err := d.encode(ctx, rows)
	if err != nil {
		return result, err
	}
	file := encoded.(filePayload)
	defer os.Remove(file.local)
	there, err := file.to.inspect(ctx, store, file.local)
	if there == different || there == ambiguous {
		result.Notes[0] = report.WouldFailPrefix + result.Notes[0]
	}
	return result, err
}

func (d fileDestination) encode(ctx context.Context, rows chosenRows) (payload, error) {
	layout := d.file.Layout
	inside, sealed := d.sealed()
	if sealed {
		layout.Name = inside
	}
	local, notes, err := encodeFile(ctx, d.job, rows, layout)
	if err == nil && sealed {
		err = roomToCopy(d.job, local)
	}
	if err == nil && sealed {
		wrapping := wrappingOf(d.job, d.file.Layout)
		if local, d.signed, err = write.Seal(local, wrapping, d.secret); wrapping.Signer == nil {
			d.signed = nil
		}
	}
	return filePayload{d, local, rows.count, notes}, err
}

// roomToCopy removes a file that does not fit in scratch twice.
func roomToCopy(j job, local string) error {
	info, err := os.Stat(local)
	if err == nil {
		err = j.scratch.Check(info.Size())
	}
	if err != nil {
		_ = os.Remove(local)
	}
	return err
}

func (p filePayload) send(ctx context.Context, out *sending) (v1alpha1.RunResult, error) {
	d, result := p.to, v1alpha1.RunResult{Notes: p.notes}
	defer os.Remove(p.local)
	described, intend := describeMeanwhile(out.entry, d.path(), p.local), out.gate.Before
	defer described() //nolint:errcheck // The gate reports its failure.
	out.gate.Before = func() error {
		if err := described(); err != nil {
			return err
		}
		return intend()
	}
	store, err := openStore(ctx, d.job)
	if err != nil {
		return result, err
	}
	defer store.Close()
	if left := out.abandoned; left != nil {
		_ = store.Remove(ctx, hiddenFileOf(*left)) // It harms nothing if it stays.
	}
	// A pod that dies after the file has arrived may leave its fate unknown, so the sweep's slow part comes before.
	hiddenIn(ctx, d.job, store, path.Dir(d.path()))

	switch there, err := d.inspect(ctx, store, p.local); {
	case err != nil:
		return result, err
	case there == identical:
		result.Written, result.Notes = []string{d.path()}, append(result.Notes, d.path()+" was already there, with the same bytes")
		if err := cmp.Or(described(), d.describeStored(ctx, store, out.entry)); err != nil {
			return result, err
		}
	case there == ambiguous:
		return result, fault.Permanentf("%s: it holds the beginning of the new file, and under directWrite it may be finished or half an upload: "+
			"remove it if it is not whole, and set spec.file.markerSuffix, by which a retry can tell", d.nameIsTaken())
	case there == different && d.spec.IfExists == v1alpha1.IfExistsFail:
		return result, fault.Permanentf("%s: remove that file, or put {datetime} or {run_id} into the name", d.nameIsTaken())
	case there == different:
		result.Outcome, result.Notes = v1alpha1.OutcomeSkipped, append(result.Notes, d.nameIsTaken())
		return result, nil
	default:
		if result, err = d.replace(ctx, store, p.local, out, result); err != nil {
			return result, err
		}
	}
	if err := out.gate.Pass(); err != nil {
		return result, err
	}
	if result, err = d.writeCompanions(ctx, store, *out.entry, result); err == nil {
		result.Outcome, result.RowsWritten = v1alpha1.OutcomeDelivered, p.rows
		sweep(ctx, d.job, store, *out.entry, result.Written...)
	}
	return result, err
}

// describeMeanwhile is describeFile beside the upload. The entry changes when wait is first called.
func describeMeanwhile(e *book.Entry, name, local string) (wait func() error) {
	var file book.Entry
	done := make(chan error, 1)
	go func() { done <- describeFile(&file, name, local) }()
	return sync.OnceValue(func() error {
		err := <-done
		e.Name, e.Bytes, e.SHA256 = name, file.Bytes, file.SHA256
		return err
	})
}

// replace first removes an older control file, which would be wrong about the new one, and an older marker, which would
// say that half a file, or one with no control file, is complete.
func (d fileDestination) replace(ctx context.Context, store connector.Store, local string, out *sending, result v1alpha1.RunResult) (v1alpha1.RunResult, error) {
	var older []string
	if d.spec.MarkerSuffix != "" && (d.writesDirectly() || d.file.Control != nil) {
		older = append(older, d.path()+d.spec.MarkerSuffix)
	}
	if d.file.Control != nil {
		older = append(older, d.file.Control.Path(d.path()))
	}
	for _, name := range older {
		// A drop box may deny this, and then keeps no such file either.
		if err := store.Remove(ctx, name); err != nil && !errors.Is(err, fs.ErrPermission) {
			return result, err
		}
	}
	return upload(ctx, d.job, store, *out.entry, connector.Delivery{Path: d.path(), LocalFile: local, CreateFolder: d.file.CreateFolder, Gate: out.gate}, result)
}

// companion is a small file that follows the data.
type companion struct{ path, content string }

// companionsOf returns the control file and the marker of a data file, in the order of their writing.
func (d fileDestination) companionsOf(data book.Entry) (files []companion) {
	if control := d.file.Control; control != nil {
		files = append(files, companion{control.Path(data.Name), control.Content(data.Name, data.Rows, data.Bytes, data.SHA256)})
	}
	if d.spec.MarkerSuffix != "" {
		files = append(files, companion{path: data.Name + d.spec.MarkerSuffix})
	}
	return files
}

func (d fileDestination) writeCompanions(ctx context.Context, store connector.Store, data book.Entry, result v1alpha1.RunResult) (_ v1alpha1.RunResult, err error) {
	local := filepath.Join(d.env.Scratch, "companion")
	for _, file := range d.companionsOf(data) {
		if err := os.WriteFile(local, []byte(file.content), 0o600); err != nil {
			return result, err
		}
		if result, err = upload(ctx, d.job, store, data, connector.Delivery{Path: file.path, LocalFile: local}, result); err != nil {
			return result, err
		}
	}
	return result, nil
}

func (d fileDestination) path() string { return path.Join(d.file.Folder, d.file.Name) }

func (d fileDestination) nameIsTaken() string {
	return fmt.Sprintf("%s is already there, and spec.file.ifExists is %s", d.path(), d.spec.IfExists)
}

func (d fileDestination) mayOverwrite() bool {
	return d.spec.IfExists == "" || d.spec.IfExists == v1alpha1.IfExistsOverwrite
}

// sealed reports a PGP file that a retry must be able to recognize, and returns the name of the file inside it.
func (d fileDestination) sealed() (inside string, _ bool) {
	inside, isPGP := archive.Wrapping{Name: d.file.Name}.InsidePGP()
	return inside, isPGP && !d.mayOverwrite()
}

func (d fileDestination) writesDirectly() bool {
	_, spec := d.plan.Destination()
	return connections.WritesDirectly(&spec)
}
