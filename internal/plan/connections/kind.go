package connections

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/valid"
)

// defaultSlots is how many Runs may use a Connection at once, unless its spec or its kind says otherwise.
const defaultSlots = 4

// Capability is a set of the things that a Connection can be used for.
type Capability uint

// The capabilities. The first three stand for connector.Source, connector.Store and connector.TableStore.
const (
	ReadFiles Capability = 1 << iota
	WriteFiles
	HoldTables
	CallAPI
	SendMail
	LoadDatabase
	QueryDatabase
	HoldCatalog
)

// Kind is an entry of the table. Type, Can, isSet, login and check are required.
type Kind struct {
	// Type is the name of the kind's block in a spec.
	Type v1alpha1.ConnectionType
	Can  Capability
	// Driver is a database's. KindOf sets it.
	Driver v1alpha1.DatabaseDriver
	// NoFolders says that a folder is only a prefix of names, so it need not exist. Such a store has no hidden
	// file either: an object appears whole or not at all.
	NoFolders bool
	// PerUserFiles says that the same path is another file for another username.
	PerUserFiles bool
	// ignoresLeadingSlash says that /a and a are the same path.
	ignoresLeadingSlash bool
	// dropsFinalDot says that a name may lose a dot at its end.
	dropsFinalDot bool
	// unlimited lets any number of Runs use the Connection at once, by default.
	unlimited bool
	// isLocal says that the worker dials nothing, so there is no proxy.
	isLocal bool

	// isSet reports whether a spec has the kind's block. The other functions get only a spec that does.
	isSet func(*spec) bool
	login func(*spec) Login
	// usesTLS reports whether a caBundle has any use. Default: no.
	usesTLS func(*spec) bool
	// exposesLogin reports whether a proxy could read the login, or a token. Default: no.
	exposesLogin func(*spec) bool
	// writesDirectly reports whether others can see half of a file that is being delivered. Default: no.
	writesDirectly func(*spec) bool
	// check validates the block. Check does secretRef, caBundle and proxy for every kind.
	check func(*findings.List, *spec)
}

// Login is what a Connection needs to log in. The zero value needs nothing.
type Login struct {
	// Keys are what its Secret must hold: one key of each group.
	Keys [][]string
	// Hint replaces the list of Keys in the message that asks for a Secret.
	Hint string
	// NoSecret, if set, is why a Secret is refused.
	NoSecret string
	// Identity is the field that makes it log in as the pod's service account, if one does.
	Identity *field.Path
	// ForeignHost is the field that sends that identity to a host outside its own cloud, if one does.
	ForeignHost *field.Path
	// PodLabels are what a pod needs to be given that identity.
	PodLabels map[string]string
}

// KindOf returns the kind of a valid spec, or the zero Kind for one with no block.
func KindOf(s *v1alpha1.ConnectionSpec) Kind {
	var kind Kind
	if i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.isSet(s) }); i >= 0 {
		kind = Kinds[i]
	}
	if kind.Type == v1alpha1.ConnectionDatabase {
		kind.Driver = s.Database.Driver
	}
	return kind
}

// LoginOf returns what a Connection needs to log in, to its service and to its proxy.
func LoginOf(s *v1alpha1.ConnectionSpec) Login {
	kind := KindOf(s)
	if logsInToProxy(s) && !kind.isLocal {
		return ask(kind.login, s).withProxy()
	}
	return ask(kind.login, s)
}

// WritesDirectly reports whether others can see half of a file that is being delivered to a Connection.
func WritesDirectly(s *v1alpha1.ConnectionSpec) bool { return ask(KindOf(s).writesDirectly, s) }

// ask calls one of a Kind's functions, and returns the zero value where it has none.
func ask[T any](question func(*spec) T, s *spec) (answer T) {
	if question != nil {
		answer = question(s)
	}
	return answer
}

// Slots returns how many Runs may use a Connection at once, or 0 for any number.
func Slots(s *v1alpha1.ConnectionSpec) int {
	switch {
	case s.MaxConcurrentRuns != nil:
		return int(*s.MaxConcurrentRuns)
	case KindOf(s).unlimited:
		return 0
	default:
		return defaultSlots
	}
}

// Has reports whether the kind can do all of c.
func (k Kind) Has(c Capability) bool { return k.Can&c == c }

// Require returns nil if the kind can do c, and otherwise an error that lists the kinds that can.
func (k Kind) Require(c Capability) error {
	if k.Has(c) {
		return nil
	}
	fitting := typesWhere(func(other Kind) bool { return other.Has(c) })
	return fmt.Errorf("this Connection is of type %s: name one of type %s", k.Type, valid.Join(fitting, " or "))
}

// Folder drops a folder's leading slash where it can only mean the Connection's top.
func (k Kind) Folder(folder string) string {
	if k.ignoresLeadingSlash {
		return strings.TrimPrefix(folder, "/")
	}
	return folder
}

// ProtectLevel takes a folder's name that is percent-encoded, and also encodes a final dot where the store may drop it.
func (k Kind) ProtectLevel(level string) string {
	if rest, endsInDot := strings.CutSuffix(level, "."); endsInDot && k.dropsFinalDot {
		return rest + "%2E"
	}
	return level
}

func typesWhere(matches func(Kind) bool) (types []v1alpha1.ConnectionType) {
	for _, kind := range Kinds {
		if matches(kind) {
			types = append(types, kind.Type)
		}
	}
	return types
}

// describe lists the keys for a message: "username, and password or ssh-privatekey".
func (l Login) describe() string {
	groups, and := make([]string, len(l.Keys)), " and "
	for i, keys := range l.Keys {
		if groups[i] = strings.Join(keys, " or "); len(keys) > 1 {
			and = ", and "
		}
	}
	return cmp.Or(l.Hint, strings.Join(groups, and))
}
