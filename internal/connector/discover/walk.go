package discover

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

const listingsAtOnce = 16

// search is one folder and glob, which several combinations may share.
type search struct {
	// combination is the first that has them.
	combination int
	folder      string
	levels      []level
	paths       []string
}

// step is a search that has matched its first levels.
type step struct {
	*search
	matched int
}

func (s step) level() level { return s.levels[s.matched] }
func (s step) isLast() bool { return s.matched == len(s.levels)-1 }
func (s step) next() step   { return step{s.search, s.matched + 1} }

// walk lists folders from the top down, so that every step which needs one is known before it is listed.
type walk struct {
	source   connector.Source
	ready    Readiness
	searches map[[2]string]*search
	names    atomic.Int64

	mu         sync.Mutex
	pending    map[string]map[step]bool
	files      map[string]File
	companions map[string]connector.Entry
}

func (w *walk) add(index int, c Combination) (*search, error) {
	key := [2]string{clean(c.Folder), c.Glob}
	if s, ok := w.searches[key]; ok {
		return s, nil
	}
	s := &search{combination: index, folder: key[0], levels: parseLevels(c.Glob)}
	if len(s.levels) == 0 || slices.ContainsFunc(s.levels, func(l level) bool { return !doublestar.ValidatePattern(l.glob) }) {
		return nil, fault.Permanentf("the pattern %q is no glob: it needs a name, and a ] for each [ within one level", c.Pattern)
	}
	w.searches[key] = s
	w.enter(s.folder, step{search: s})
	return s, nil
}

// enter records that a step needs a folder's listing. A level without wildcards on the way needs none.
func (w *walk) enter(folder string, s step) {
	for !s.isLast() && s.level().isPlain() {
		folder, s = path.Join(folder, s.level().prefix()), s.next()
	}
	if w.pending[folder] == nil {
		w.pending[folder] = map[step]bool{}
	}
	w.pending[folder][s] = true
	if s.level().anyDepth() {
		w.enter(folder, s.next())
	}
}

func (w *walk) run(ctx context.Context) error {
	for depth := 0; len(w.pending) > 0; depth++ {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(listingsAtOnce)
		for folder, steps := range w.take(depth) {
			group.Go(func() error { return w.list(ctx, folder, steps) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) take(depth int) map[string][]step {
	taken := map[string][]step{}
	for folder, steps := range w.pending {
		if depthOf(folder) <= depth {
			taken[folder] = slices.Collect(maps.Keys(steps))
			delete(w.pending, folder)
		}
	}
	return taken
}

func depthOf(folder string) int {
	if folder == "" || folder == "/" {
		return 0
	}
	return 1 + strings.Count(folder, "/")
}

func (w *walk) list(ctx context.Context, folder string, steps []step) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	index, begun := newIndex(steps), false
	err := w.source.List(ctx, folder, w.ready.widen(commonPrefix(steps)), func(entry connector.Entry) error {
		begun = true
		if w.names.Add(1) > MaxNames {
			return fault.Permanentf("listing %s passed the limit of 1,000,000 names in a refresh: narrow the folder or the pattern, or move old files away", shown(folder))
		}
		if w.ready.isCompanion(entry) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.companions[entry.Path] = entry
			return nil
		}
		for s := range index.matching(path.Base(entry.Path)) {
			if err := w.advance(s, entry); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) && !begun {
		return nil
	}
	return err
}

// advance handles an entry that matches the step's level.
func (w *walk) advance(s step, entry connector.Entry) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case entry.IsDir == s.isLast():
	case s.level().anyDepth():
		// A link may lead back up, and the same files would then be read under ever longer names.
		if !entry.IsLink {
			w.enter(entry.Path, s)
		}
	case entry.IsDir:
		w.enter(entry.Path, s.next())
	default:
		s.paths = append(s.paths, entry.Path)
		if file, ok := w.files[entry.Path]; !ok || s.combination < file.Combination {
			w.files[entry.Path] = File{Entry: entry, Combination: s.combination}
		}
		if len(w.files) > MaxFiles {
			return fault.Permanentf("the pattern matches more than the limit of 100,000 files in a refresh: narrow it, or read fewer days at a time")
		}
	}
	return nil
}

func shown(folder string) string { return cmp.Or(folder, "the top folder") }
