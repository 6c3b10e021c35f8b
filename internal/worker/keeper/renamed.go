package keeper

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"daybook.dev/daybook/internal/data/journal"
	"daybook.dev/daybook/internal/fault"
)

// signpost is a file in the folder that a renamed feed would have by its own name. It holds the name of the one in use.
const signpost = "renamed-from"

// followRenaming keeps a feed from starting empty when it is renamed again, or loses renamedFrom.
func (k *Keeper) followRenaming(ctx context.Context) error {
	if ds := k.plan.Datasource; ds != nil && ds.Table.Path != "" {
		return nil
	}
	former := k.plan.Feed().RenamedFrom
	if k.Book.N == 0 {
		if err := k.refuseSignposted(ctx, cmp.Or(former, k.plan.Name)); err != nil {
			return err
		}
	}
	if former == "" || k.readOnly {
		return nil
	}
	if err := k.Table.Store.CreateIfAbsent(ctx, k.signpostOf(k.plan.Name), []byte(former)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (k *Keeper) signpostOf(name string) string {
	if k.plan.Output != nil {
		return path.Join(path.Dir(journal.OfOutput(k.plan.Namespace, name)), signpost)
	}
	return path.Join(k.plan.Namespace, name, signpost)
}

func (k *Keeper) refuseSignposted(ctx context.Context, name string) error {
	file, err := k.Table.Store.Stat(ctx, k.signpostOf(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var first strings.Builder
	if err == nil {
		err = k.Table.Store.Download(ctx, file, &first)
	}
	if err != nil {
		return err
	}
	mend := "set spec.renamedFrom to " + first.String()
	if k.plan.Datasource != nil {
		mend = "create the Datasource with spec.table.path: " + path.Join(k.plan.Namespace, first.String())
	}
	return fault.Permanentf("%s was renamed from %s, and its days are still kept under that name: %s, or to start empty delete %s",
		name, first.String(), mend, k.Table.Store.URI(file.Path))
}
