package webhook

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/lookup"
)

// everyAccount is the name by which a review asks about all of a namespace's service accounts.
const everyAccount = ""

// usesOfIdentity returns the service accounts whose cloud identity a Connection would use. The Connection names none
// itself: it logs in as the account of whichever feed uses it.
func usesOfIdentity(ctx context.Context, reader client.Reader, connection, old *v1alpha1.Connection) ([]use, error) {
	login := connections.LoginOf(&connection.Spec)
	identity := cmp.Or(login.Identity, connections.LoginOf(&old.Spec).Identity)
	// With another host or CA, the author could collect the token of any feed that later uses the Connection.
	switch {
	case login.ForeignHost != nil:
		return []use{impersonation(login.ForeignHost, everyAccount)}, nil
	case login.Identity != nil && connection.Spec.CABundle != "":
		return []use{impersonation(spec.Child("caBundle"), everyAccount)}, nil
	case identity == nil:
		return nil, nil
	}
	feeds, err := lookup.Feeds(ctx, reader, client.InNamespace(connection.Namespace))
	if err != nil {
		return nil, fmt.Errorf("finding the feeds that use the Connection: %w", err)
	}
	var uses []use
	for _, account := range accountsUsing(connection.Name, feeds) {
		uses = append(uses, impersonation(identity, account))
	}
	return uses, nil
}

// accountsUsing returns the service accounts of the feeds whose pods log in to a Connection, sorted. The Datasources
// must come first.
func accountsUsing(connection string, feeds []v1alpha1.Feed) []string {
	var accounts []string
	holdsTable := map[string]bool{}
	for _, feed := range feeds {
		if ds, ok := feed.(*v1alpha1.Datasource); ok {
			holdsTable[ds.Name] = plan.TableOf(ds).Connection == connection
		}
		readsTable := slices.ContainsFunc(feed.SourceNames(), func(source string) bool { return holdsTable[source] })
		if account := feed.FeedSpec().Worker.ServiceAccountName; account != "" && (readsTable || slices.Contains(check.ConnectionNames(feed), connection)) {
			accounts = append(accounts, account)
		}
	}
	slices.Sort(accounts)
	return slices.Compact(accounts)
}
