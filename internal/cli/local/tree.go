package local

import (
	"io"

	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/lookup"
)

// LoadTree is Load for folders with their subfolders and kustomizations.
func LoadTree(tree manifest.Tree, stdin io.Reader, namespace string, rules lookup.Rules) (*Manifests, error) {
	set, err := tree.Load(stdin, namespace)
	if err != nil {
		return nil, err
	}
	return index(set, rules), nil
}

func index(set *manifest.Set, rules lookup.Rules) *Manifests {
	m := &Manifests{Set: set, rules: rules, worlds: map[string]check.World{}}
	for _, o := range set.Objects {
		m.Put(o.Value)
	}
	return m
}
