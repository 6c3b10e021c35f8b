package archive

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"strings"
	"sync/atomic"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/fault"
)

// Stage is what takes the unwrapped files: a *read.Stage.
type Stage interface {
	Add(order int, parts iter.Seq2[read.Part, error]) (rows int64, err error)
	Spill(content io.Reader) (*scratch.File, error)
	Note(order int, name, kind, text string)
}

// Unwrapper stages the files of one refresh, any number at once.
type Unwrapper struct {
	Stage Stage
	Files *v1alpha1.FilesSource
	// Keys are needed when Files has Decrypt.
	Keys *Keys
	// Verifier is needed when Files has Verify.
	Verifier *Verifier
	// Limit caps what all files unpack to, at each depth. It counts bytes, since those that make no row cost time too.
	Limit int64

	totals [MaxDepth + 1]atomic.Int64
}

// errRefused unwinds a file whose part the Stage has refused.
var errRefused = errors.New("refused")

// AddSigned stages the parts of a file, which may have a detached signature. It succeeds only once each layer has been
// read to its end and its checksum matches.
func (u *Unwrapper) AddSigned(ctx context.Context, order int, name string, content io.Reader, signature *Detached) (int64, error) {
	var cause error
	rows, err := u.Stage.Add(order, func(yield func(read.Part, error) bool) {
		f := &file{Unwrapper: u, order: order, stopped: ctx.Err, yield: yield, detached: signature, signedName: signature.layerOf(name, u.Files)}
		cause = f.openSource(item{name: name, rest: name}, content)
		if cause != nil && !f.refused {
			yield(read.Part{}, cause)
		}
	})
	if cause != nil && !errors.Is(cause, errRefused) {
		return 0, cause
	}
	return rows, err
}

// file is one source file on its way to the Stage.
type file struct {
	*Unwrapper
	order   int
	stopped func() error
	yield   func(read.Part, error) bool
	refused bool
	entries int
	// detached may be nil. signedName is the name of the layer that it is of.
	detached   *Detached
	signedName string
}

// How gzip data and an armored message begin, and no format that is read.
const (
	gzipStart  = "\x1f\x8b\x08"
	armorStart = "-----BEGIN PGP MESSAGE-----"
)

// openSource also takes off a gzip layer that the name does not show, as on an object stored with Content-Encoding: gzip.
func (f *file) openSource(it item, content io.Reader) error {
	if err := it.check(f.Files); err != nil {
		return err
	}
	in := bufio.NewReader(content)
	head, err := in.Peek(len(armorStart))
	if err != nil && err != io.EOF { // Only the plain EOF is a clean end.
		return err
	}
	switch outer, _ := it.peelToRead(f.Files); {
	case outer != gzipped && strings.HasPrefix(string(head), gzipStart):
		it.rest += ".gz"
	case outer == bare && string(head) == armorStart && !needsOwnSignature(f.Files):
		return lacksKey(it.name)
	}
	return f.open(it, &layer{content: in})
}

func (f *file) open(it item, content *layer) error {
	if err := it.check(f.Files); err != nil {
		return err
	}
	outer, inside := it.peelToRead(f.Files)
	switch isUnsigned := it.lacksSignature(f.Files); {
	case f.isSignedHere(it, outer):
		return f.openVerified(it, content, func() []byte { return f.detached.Content }, "")
	case isUnsigned && outer == pgp && f.detached == nil:
		return f.openSigned(it, inside, content)
	case isUnsigned && outer == bare && inside.depth > MaxDepth:
		return tooDeep(it.name)
	case isUnsigned && outer == bare:
		// A signed file need not have an extension for that.
		inside.rest = it.rest
		return f.openSigned(it, inside, content)
	case outer == bare:
		found, _ := it.format(f.Files)
		return f.hand(read.Part{Name: it.name, Format: found}, content)
	case outer == zipped:
		return f.openZip(inside, content)
	}
	unpacked := f.within(content, outer, inside)
	decoded, err := f.decode(outer, content)
	if err != nil {
		return unpacked.explain(err)
	}
	defer decoded.Close()
	in := bufio.NewReader(decoded)
	// Content-Encoding: gzip may also lie around a .gz. A gzip reader repeats the error that Peek drops.
	if next, _ := inside.peel(); outer == gzipped && next != gzipped {
		if head, _ := in.Peek(len(gzipStart)); string(head) == gzipStart {
			inside.rest += ".gz"
		}
	}
	unpacked.content = in
	return f.open(inside, unpacked)
}

// within returns the layer inside outer, with no content yet.
func (f *file) within(outer *layer, of kind, inside item) *layer {
	return &layer{outer: outer, name: inside.name, kind: of, total: &f.totals[inside.depth], limit: f.Limit, stopped: f.stopped}
}

// hand passes a file that has no layer left to the Stage, and then reads it to its end.
func (f *file) hand(part read.Part, content *layer) error {
	part.Content = content
	if f.yield(part, nil) {
		return content.drain()
	}
	f.refused = true
	// Damage shows as odd rows before it shows in a checksum, and only the checksum tells the true cause.
	const lookAhead = 32 << 20
	if content.outer != nil {
		if _, err := io.CopyN(io.Discard, content, lookAhead); fault.IsPermanent(err) {
			return err
		}
	}
	return errRefused
}
