package deliver

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/write"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/runenv"
)

// encodeFile writes rows to a new file in scratch. It returns its path, and the Run's notes about it.
// The rows' digest, if they have one, is worked out on the way.
func encodeFile(ctx context.Context, j job, rows chosenRows, layout resolve.Layout) (path string, notes []string, _ error) {
	if err := checkKeys(j, layout); err != nil {
		return "", nil, err
	}
	file, err := write.Encode(ctx, j.db, rows.Relation, write.Options{
		Format: layout.Format, CSV: layout.CSV, XLSX: layout.XLSX, Wrapping: wrappingOf(j, layout), Digest: rows.digest,
	})
	if escaped := file.Escaped; escaped.Cells > 0 {
		notes = []string{fmt.Sprintf(
			"an apostrophe was put before %s of %s (%s) that a spreadsheet would take for a formula: csv.escapeFormulas: false keeps such text as it is",
			report.Count(escaped.Cells, "cell"), layout.Name, placeholders.Shorten(strings.Join(escaped.Columns, ", "), 200))}
	}
	return file.Path, notes, err
}

// wrappingOf needs checkKeys to have passed.
func wrappingOf(j job, layout resolve.Layout) archive.Wrapping {
	signer, _ := j.signer()
	return archive.Wrapping{Name: layout.Name, Recipients: layout.Recipients, Now: j.env.Now(), Signer: signer}
}

func checkKeys(j job, layout resolve.Layout) error {
	if err := layout.Recipients.UsableAt(j.env.Now()); err != nil {
		return fault.Permanentf("%s: %w", layout.RecipientsField, err)
	}
	_, err := j.signer()
	return err
}

// readSigner returns the key of encrypt.signWith, or nil without it.
func readSigner(env runenv.Env, spec *v1alpha1.OutputSpec) (signer *archive.Signer, _ error) {
	name := spec.SigningSecret()
	if name == "" {
		return nil, nil
	}
	_, block := spec.Encryption()
	secret, err := env.ReadSecret(name, []string{"privateKey"})
	if err != nil {
		return nil, fmt.Errorf("spec.%s.encrypt.signWith: %w", block, err)
	}
	// A binary key may end in any byte, so only the passphrase loses its line break.
	keys, err := archive.ReadKeys(secret["privateKey"], bytes.TrimRight(secret["passphrase"], "\r\n"))
	if err == nil {
		signer, err = keys.Signer(env.Now())
	}
	if err != nil {
		return nil, fmt.Errorf("spec.%s.encrypt.signWith: Secret %s: %w", block, name, err)
	}
	return signer, nil
}
