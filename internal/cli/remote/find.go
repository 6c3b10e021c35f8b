package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/plan/lookup"
	"daybook.dev/daybook/internal/protocol/report"
)

// Find returns the stored feed that KIND/NAME or NAME means. A kind, if given, is the only one to look among.
func (c *Cluster) Find(ctx context.Context, namespace, ref, kind string) (v1alpha1.Feed, error) {
	kind, name, err := reference.Parse(ref, kind)
	if err != nil {
		return nil, err
	}
	var found []v1alpha1.Feed
	for _, each := range []string{v1alpha1.KindDatasource, v1alpha1.KindOutput} {
		if kind != "" && kind != each {
			continue
		}
		stored := lookup.NewFeed(each)
		if exists, err := lookup.Get(ctx, c.Client, namespace, name, stored); err != nil {
			return nil, err
		} else if exists {
			found = append(found, stored)
		}
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s means several objects: write %s or %s", ref, reference.To(found[0]), reference.To(found[1]))
	}
	if len(found) == 1 {
		return found[0], lookup.BindCalendars(ctx, c.Client, found[0])
	}
	others, _ := c.Feeds(ctx, namespace) // Only a hint.
	if len(others) == 0 {
		return nil, fmt.Errorf("%s is not in namespace %s: choose another with -n", ref, namespace)
	}
	return nil, fmt.Errorf("%s is not in namespace %s, which has %s", ref, namespace, report.Some(reference.ToEach(others), ", "))
}

// FindAll returns each named feed once.
func (c *Cluster) FindAll(ctx context.Context, namespace string, refs []string) ([]v1alpha1.Feed, error) {
	var feeds []v1alpha1.Feed
	for _, ref := range reference.JoinKinds(refs) {
		found, err := c.Find(ctx, namespace, ref, "")
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(feeds, func(f v1alpha1.Feed) bool { return f.GetUID() == found.GetUID() }) {
			feeds = append(feeds, found)
		}
	}
	return feeds, nil
}

// Feeds lists the Datasources and then the Outputs of a namespace, or with "" of all.
func (c *Cluster) Feeds(ctx context.Context, namespace string) ([]v1alpha1.Feed, error) {
	feeds, err := lookup.Feeds(ctx, c.Client, client.InNamespace(namespace))
	if err != nil {
		return nil, err
	}
	return feeds, lookup.BindCalendars(ctx, c.Client, feeds...)
}

// Runs lists the Runs of a namespace, or with "" of all.
func (c *Cluster) Runs(ctx context.Context, namespace string, only ...client.ListOption) ([]v1alpha1.Run, error) {
	var list v1alpha1.RunList
	err := c.Client.List(ctx, &list, append(only, client.InNamespace(namespace))...)
	return list.Items, err
}

// UnendedRuns is Runs without those that have ended, which are nearly all.
func (c *Cluster) UnendedRuns(ctx context.Context, namespace string) ([]v1alpha1.Run, error) {
	isNot := func(phase v1alpha1.RunPhase) fields.Selector {
		return fields.OneTermNotEqualSelector("status.phase", string(phase))
	}
	unended := client.MatchingFieldsSelector{Selector: fields.AndSelectors(isNot(v1alpha1.RunSucceeded), isNot(v1alpha1.RunFailed))}
	return c.Runs(ctx, namespace, unended)
}

// RunsOf lists a feed's Runs.
func (c *Cluster) RunsOf(ctx context.Context, feed v1alpha1.Feed) (*v1alpha1.RunList, error) {
	list := &v1alpha1.RunList{}
	return list, c.Client.List(ctx, list, client.InNamespace(feed.GetNamespace()), ofParent(feed.FeedKind(), feed.GetName()))
}

func ofParent(kind, name string) client.MatchingFields {
	return client.MatchingFields{"spec." + strings.ToLower(kind) + "Ref.name": name}
}
