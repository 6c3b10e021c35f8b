package resolve

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/valid"
)

var (
	filePath    = specPath.Child("file")
	controlPath = filePath.Child("control")
)

// The slots of a control file.
const (
	fileSlot   = "file"
	rowsSlot   = "rows"
	bytesSlot  = "bytes"
	sha256Slot = "sha256"
)

// File is the file that an Output writes.
type File struct {
	// Folder is a plain path, with no "/" at its end.
	Folder string
	// CreateFolder is set when the folder holds a placeholder.
	CreateFolder bool
	Layout
	// Control is nil without a control file.
	Control *Control
}

// Control is a control file, with slots for what it says of the data file.
type Control struct{ name, content string }

// Path returns where the control file of a data file goes.
func (c *Control) Path(file string) string {
	folder, name := path.Split(file)
	return folder + strings.ReplaceAll(c.name, mark(fileSlot), name)
}

// Content returns what it says of the data file at a path.
func (c *Control) Content(file string, rows, bytes int64, sha256 string) string {
	return strings.NewReplacer(mark(fileSlot), path.Base(file), mark(rowsSlot), strconv.FormatInt(rows, 10),
		mark(bytesSlot), strconv.FormatInt(bytes, 10), mark(sha256Slot), sha256).Replace(c.content)
}

func (f File) withValue(slot string, v Value) (_ *File, err error) {
	f.Folder = strings.ReplaceAll(f.Folder, slot, v.Name)
	f.Layout, err = f.Layout.withValue(slot, v)
	whole := path.Join(f.Folder, f.Name)
	if f.Control != nil {
		f.Control = &Control{strings.ReplaceAll(f.Control.name, slot, v.Name), strings.ReplaceAll(f.Control.content, slot, v.Name)}
		err = cmp.Or(err, placeholders.CheckPath(f.Control.Path(whole)))
	}
	return &f, cmp.Or(err, placeholders.CheckPath(whole))
}

func fileDestination(spec *v1alpha1.FileDestination, forEach string) Destination {
	prepare := func(r *resolver, on v1alpha1.ConnectionSpec) resolveStep {
		folder, name := r.parseLine(filePath.Child("folder"), spec.Folder, forEach), r.parseLine(filePath.Child("name"), spec.Name, forEach)
		control := r.prepareControl(spec, forEach)
		workbook := r.prepareWorkbook(filePath, spec.XLSX, forEach)
		valid.MarkerSuffix(r.List, filePath.Child("markerSuffix"), spec.MarkerSuffix, spec.Name)
		return func(values *placeholders.Values, into *Delivery) {
			folders := r.resolve(folder, values, folderOn(connections.KindOf(&on)))
			names := r.resolve(name, values, (*placeholders.Template).Name)
			r.checkBelow(folder, name, folders, names)
			if names == nil {
				return
			}
			if err := placeholders.CheckPath(names[0] + spec.MarkerSuffix); err != nil {
				r.Refuse(filePath.Child("markerSuffix"), spec.MarkerSuffix, err)
			}
			_, encrypted := unwrapped(names[0])
			if checks := spec.IfExists == v1alpha1.IfExistsFail || spec.IfExists == v1alpha1.IfExistsSkip; checks && encrypted &&
				!envelopes[strings.ToLower(path.Ext(names[0]))] {
				r.Invalid(name.path, name.String(), "with ifExists: %s a retry must know its own encrypted file, so PGP must come last: "+
					"end the name in .pgp or .gpg, as in .csv.gz.pgp", spec.IfExists)
			}
			layout := layoutOf(r.List, layoutRequest{block: filePath, spec: spec.FileLayout, encrypt: spec.Encrypt, template: name, name: names[0], xlsx: workbook(values)})
			if folders == nil {
				return
			}
			if forEach != "" && !hasSlot(folders[0]+"/"+names[0], forEach) && !r.Refused(forEachPath) {
				r.Invalid(name.path, spec.Name, "every value of forEach would get this name: put {%s} into it, or into the folder", forEach)
			}
			into.File = &File{Folder: folders[0], CreateFolder: folder.HasPlaceholder() || hasSlot(folders[0], forEach), Layout: layout}
			into.File.Control = control(values, into.File)
		}
	}
	templates := withWorkbook(spec.XLSX, spec.Folder, spec.Name)
	if spec.Control != nil {
		templates = append(templates, spec.Control.Name, spec.Control.Content)
	}
	return Destination{filePath, spec.ConnectionRef.Name, connections.WriteFiles, templates, prepare}
}

// prepareControl parses a control file's templates, and returns the step that resolves them.
func (r *resolver) prepareControl(spec *v1alpha1.FileDestination, forEach string) func(*placeholders.Values, *File) *Control {
	if spec.Control == nil {
		return func(*placeholders.Values, *File) *Control { return nil }
	}
	slots := []string{fileSlot, rowsSlot, bytesSlot, sha256Slot}
	if i := slices.IndexFunc(slots, func(slot string) bool { return slot == forEach || r.Scope.Knows(slot) }); i >= 0 {
		r.Forbidden(controlPath, fmt.Sprintf("it gives {%s} a meaning of its own: rename the parameter or the column of that name", slots[i]))
	}
	name := r.parseLine(controlPath.Child("name"), spec.Control.Name, fileSlot, forEach)
	content := r.parseLines(controlPath.Child("content"), spec.Control.Content, append(slots, forEach)...)
	return func(values *placeholders.Values, file *File) *Control {
		names, contents := r.resolve(name, values, (*placeholders.Template).Name), r.resolve(content, values, plainText)
		if names == nil || contents == nil {
			return nil
		}
		control := &Control{names[0], contents[0]}
		switch own := control.Path(file.Name); {
		case strings.EqualFold(own, file.Name), strings.EqualFold(own, file.Name+spec.MarkerSuffix):
			r.Invalid(name.path, spec.Control.Name, "the data file or its marker has this name: write one such as {file}.ctl")
		case forEach != "" && !hasSlot(file.Folder+"/"+own, forEach) && hasSlot(file.Name, forEach):
			r.Invalid(name.path, spec.Control.Name, "every value of forEach would get this name: put {file} or {%s} into it", forEach)
		default:
			if err := placeholders.CheckPath(path.Join(file.Folder, own)); err != nil {
				r.Refuse(name.path, spec.Control.Name, err)
			}
		}
		return control
	}
}
