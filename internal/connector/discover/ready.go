package discover

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/lazy"
)

// Readiness distinguishes a complete file from one that may still be uploading. Its zero value finds every file ready.
type Readiness struct {
	// Companions must each be beside a file.
	Companions []Companion
	// MinAge is how long before Now a file must have last changed.
	MinAge time.Duration
	Now    time.Time
}

// Companion is a kind of file that goes with a data file, and is never data itself: a marker, a control file or a signature.
type Companion struct {
	// Suffix is added to the data file's name. But for a marker, it may also take the place of extensions.
	Suffix string
	// IsMarker says that only its time counts, which must not be before the data file's. Any other is read, and may come first.
	IsMarker bool
}

// extension is one that a companion's name may lack. The 16 of sales.2026.10.16 is none.
var extension = lazy.Regexp(`([^/])\.([A-Za-z][A-Za-z0-9]{0,6})?$`)

// stems returns a name, and then that name with one extension less each time.
func stems(name string) []string {
	all := []string{name}
	for match := extension().FindStringSubmatchIndex(name); match != nil; match = extension().FindStringSubmatchIndex(name) {
		name = name[:match[3]]
		all = append(all, name)
	}
	return all
}

// widen shortens the prefix of the data files' names to one that their companions have too.
func (r Readiness) widen(prefix string) string {
	if !slices.ContainsFunc(r.Companions, func(c Companion) bool { return !c.IsMarker }) {
		return prefix
	}
	return slices.Min(stems(prefix))
}

func (r Readiness) isCompanion(entry connector.Entry) bool {
	return !entry.IsDir && slices.ContainsFunc(r.Companions, func(c Companion) bool { return strings.HasSuffix(entry.Path, c.Suffix) })
}

func (c Companion) find(file string, listed map[string]connector.Entry) (connector.Entry, bool) {
	if entry, found := listed[file+c.Suffix]; found || c.IsMarker {
		return entry, found
	}
	for _, stem := range stems(file)[1:] {
		if entry, found := listed[stem+c.Suffix]; found {
			return entry, true
		}
	}
	return connector.Entry{}, false
}

// check returns the companions to read with a file, or else why it is not ready. listed holds all companions by their paths.
func (r Readiness) check(file connector.Entry, listed map[string]connector.Entry) (companions []connector.Entry, whyNot string) {
	for _, c := range r.Companions {
		switch entry, found := c.find(file.Path, listed); {
		case !found:
			return nil, fmt.Sprintf("%s has no %s", file.Path, path.Base(file.Path+c.Suffix))
		case c.IsMarker && entry.ModTime.Unix() < file.ModTime.Unix():
			// That marker was for an earlier upload.
			return nil, fmt.Sprintf("%s has changed since its %s was written", file.Path, path.Base(entry.Path))
		case c.IsMarker:
		case entry.Size == 0:
			return nil, fmt.Sprintf("%s waits for %s, which is still empty", file.Path, path.Base(entry.Path))
		case r.whyTooNew(entry) != "":
			return nil, fmt.Sprintf("%s waits for %s, which %s", file.Path, path.Base(entry.Path), r.whyTooNew(entry))
		default:
			companions = append(companions, entry)
		}
	}
	if why := r.whyTooNew(file); why != "" {
		return nil, file.Path + " " + why
	}
	return companions, ""
}

func (r Readiness) whyTooNew(file connector.Entry) string {
	switch {
	case r.MinAge > 0 && file.ModTime.After(r.Now.Add(time.Minute)):
		return fmt.Sprintf("is dated %s ahead (check the server's clock)", file.ModTime.Sub(r.Now).Round(time.Minute))
	case r.MinAge > 0 && r.Now.Sub(file.ModTime) < r.MinAge:
		return fmt.Sprintf("changed %s ago, less than minAge", max(0, r.Now.Sub(file.ModTime)).Round(time.Second))
	default:
		return ""
	}
}
