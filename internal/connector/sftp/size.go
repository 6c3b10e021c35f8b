package sftp

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

// confirm is for a file whose bytes and sizes disagree. It tells one that has changed or was cut short from one whose
// size the server understates or leaves out, as mainframes do. Only the Connection can say that it overstates them.
func (s *Store) confirm(ctx context.Context, listed connector.Entry, got reading) error {
	isShort, hasTime := got.size < listed.Size, isKnown(listed.ModTime)
	isStatedOtherwise := got.stated != listed.Size && got.stated != got.size && got.stated != 0
	// Once the server is known to be inexact, do not list the folder again for each file.
	isUnchanged := got.isDescribed && hasTime && (got.stated == listed.Size || s.inexact.Load() && !isShort && !isStatedOtherwise)
	if !isUnchanged {
		if err := s.checkListing(ctx, listed); err != nil {
			return err
		}
		s.inexact.Store(true)
	}
	if stated := max(listed.Size, got.stated); got.size < stated && !s.config.EstimatedSizes {
		return fault.Transientf("reading %s: the server sent %d of its %d bytes: have the file checked, "+
			"or set sftp.estimatedSizes if this server only estimates sizes", listed.Path, got.size, stated)
	}
	if !isShort && hasTime && !isStatedOtherwise {
		return nil
	}
	// What the server says cannot show that the file is whole, so the same bytes must come twice.
	again, err := s.read(ctx, listed, io.Discard)
	if err == nil && again != got {
		return connector.Changed(listed.Path)
	}
	return err
}

func (s *Store) checkListing(ctx context.Context, listed connector.Entry) error {
	var now connector.Entry
	err := s.do(ctx, "reading", listed.Path, func(session *session) (err error) {
		now, err = session.listAgain(listed.Path)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return connector.Vanished(listed.Path)
	case err == nil && (now.Size != listed.Size || !now.ModTime.Equal(listed.ModTime)):
		return connector.Changed(listed.Path)
	}
	return err
}

// isKnown is false for the epoch, which stands in for a time that the server left out.
func isKnown(t time.Time) bool { return t.Unix() != 0 }
