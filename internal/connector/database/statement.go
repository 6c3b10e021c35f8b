package database

import "context"

// Query runs one statement, in a transaction of its own, with text for its parameters. It returns the rows, with ""
// for null.
func (s *Session) Query(ctx context.Context, statement string, args ...string) ([][]string, error) {
	rows, err := s.server.query(ctx, statement, args...)
	return rows, s.secrets.ScrubError(err)
}
