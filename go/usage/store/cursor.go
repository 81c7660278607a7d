package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrCursor means that a cursor was not given out by this store.
var ErrCursor = errors.New("not a cursor of this store")

// Cursor is a place in a store's changes. Its zero value is their start.
type Cursor struct {
	store string
	// The reader has seen the runs up to revision at, and had seen all rows up
	// to revision since. A run that it has yet to see may hold rows between the two.
	since, at int64
}

// String returns text for [ParseCursor]. It is empty for the zero cursor.
func (c Cursor) String() string {
	if c == (Cursor{}) {
		return ""
	}
	return fmt.Sprintf("%s-%d-%d", c.store, c.since, c.at)
}

// ParseCursor reads what [Cursor.String] wrote.
func ParseCursor(text string) (Cursor, error) {
	if text == "" {
		return Cursor{}, nil
	}
	store, revisions, _ := strings.Cut(text, "-")
	first, second, _ := strings.Cut(revisions, "-")
	since, sinceErr := strconv.ParseInt(first, 10, 64)
	at, atErr := strconv.ParseInt(second, 10, 64)
	if store == "" || sinceErr != nil || atErr != nil || at < since {
		return Cursor{}, fmt.Errorf("%.60q is %w", text, ErrCursor)
	}
	return Cursor{store: store, since: since, at: at}, nil
}

// checkCursor also refuses a cursor from the future, as after restoring a
// backup: following it would skip changes.
func (s *Store) checkCursor(c Cursor, v *snapshot) error {
	if c != (Cursor{}) && (c.store != s.id || c.at > v.revision) {
		return fmt.Errorf("%q is %w", c, ErrCursor)
	}
	return nil
}

const cursorScope = "cursor"

// Cursor returns the cursor that was saved under a name, or the zero one.
func (s *Store) Cursor(ctx context.Context, name string) (Cursor, error) {
	saved, err := s.Mark(ctx, cursorScope, hashOf(name))
	if err != nil {
		return Cursor{}, err
	}
	return ParseCursor(string(saved))
}

// SaveCursor keeps c under a name. Only a hash of the name is stored, so it may be a URL.
func (s *Store) SaveCursor(ctx context.Context, name string, c Cursor) error {
	mark := Mark{Scope: cursorScope, Key: hashOf(name)}
	if c != (Cursor{}) {
		mark.Value = []byte(c.String())
	}
	_, err := s.Write(ctx, Batch{Marks: []Mark{mark}}, Options{})
	return err
}
