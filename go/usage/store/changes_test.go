package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runtally/runtally/go/usage/store"
)

// changesAfter describes the changes after *cursor, and moves it past them.
func changesAfter(t *testing.T, s *store.Store, cursor *store.Cursor) string {
	t.Helper()
	var lines []string
	for change, err := range s.Changes(t.Context(), *cursor) {
		succeed(t, err)
		line := string(change.RunID)
		for _, ev := range must(change.Events()) {
			line += " " + ev.EventDescriptor().Type
		}
		if change.Deleted {
			line += " deleted"
		} else if change.Fresh(change.Run.ShrunkRevision) {
			line += " shrunk"
		}
		lines, *cursor = append(lines, line), change.Cursor
	}
	return strings.Join(lines, "; ")
}

func TestChangesTellOfEverythingButPruning(t *testing.T) {
	s, ctx, none := newStore(t), t.Context(), store.Options{}
	var cursor store.Cursor
	want := func(changes string) {
		t.Helper()
		wantSame(t, "changes", changesAfter(t, s, &cursor), changes)
	}

	write(t, s, none, liveOf("a", callOf("1", 5)), toolOf("b", "t"), retryOf("a", "1"))
	want("a model_retry llm_call; b tool_call")
	write(t, s, none, toolOf("b", "t"))
	want("")
	write(t, s, none, summaryOf("a", 1, callOf("1", 5), callOf("2", 5)))
	want("a run_usage_summary")
	must(s.Reprice(ctx, priceList("2026-01-01", 1, "small"), nil))
	want("a llm_call run_usage_summary")
	write(t, s, none, summaryOf("a", 2, callOf("1", 5)))
	want("a run_usage_summary shrunk")

	moved := liveOf("a", callOf("3", 5))
	write(t, s, none, moved)
	want("a llm_call")
	moved.StartedAt, moved.InputTokens = noon.Add(-24*time.Hour), new(int64(6))
	write(t, s, none, moved)
	want("a llm_call shrunk")

	must(s.DeleteRun(ctx, "b"))
	want("b deleted")
	wantSame(t, "removed", []store.Removal{must(s.Removal(ctx, "a")), must(s.Removal(ctx, "b"))}, []store.Removal{store.NotRemoved, store.Deleted})
	wantSame(t, "a late event", write(t, s, none, toolOf("b", "late")), store.Result{Skipped: 1})
	write(t, s, store.Options{Restore: true}, toolOf("b", "late"))
	want("b tool_call shrunk")

	wantSame(t, "pruned", must(s.Prune(ctx, noon.Add(time.Hour))), store.Removed{Runs: 2, Calls: 2, Tools: 1, Retries: 1})
	want("")
	wantSame(t, "an import", write(t, s, none, summaryOf("a", 3)), store.Result{Skipped: 1})
	must(s.DeleteSession(ctx, "chat"))
	must(s.DeleteRun(ctx, "b"))
	want("a deleted; b deleted")
}

func TestLongWalksCrossPages(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	write(t, s, store.Options{}, toolOf("first", "t"))
	start, _, err := s.Export(ctx, new(bytes.Buffer), store.Cursor{})
	succeed(t, err)
	write(t, s, store.Options{}, numberedRuns("run", 512)...) // all with one start

	var out bytes.Buffer
	end, count, err := s.Export(ctx, &out, start)
	succeed(t, err)
	wantSame(t, "after the cursor", out.String(), string(jsonLines(numberedRuns("run", 512)...)))
	wantSame(t, "counted", count, 512)
	wantSame(t, "nothing more", changesAfter(t, s, &end), "")
	wantSame(t, "all", strings.Count(exported(t, s), "\n"), 513)

	var progress string
	repriced := must(s.Reprice(ctx, priceList("2026-01-01", 1, "small"), func(done, total int) { progress = fmt.Sprint(done, "/", total) }))
	wantSame(t, "repriced", []any{repriced.Changed, progress}, []any{1024, "1024/1024"})
	must(s.DeleteSession(ctx, "chat"))
	wantSame(t, "deletions", strings.Count(changesAfter(t, s, &end), "deleted"), 512)
}

func TestCursorsAreDurableAndBelongToOneStore(t *testing.T) {
	path, ctx := filepath.Join(t.TempDir(), "db"), t.Context()
	s := storeAt(t, path)
	write(t, s, store.Options{}, toolOf("r", "t"))
	var cursor store.Cursor
	changesAfter(t, s, &cursor)
	succeed(t, s.SaveCursor(ctx, "http://fleet.example/usage", cursor))
	wantSame(t, "saved", must(storeAt(t, path).Cursor(ctx, "http://fleet.example/usage")).String(), cursor.String())
	wantSame(t, "the name is stored", queryInt(t, s, "SELECT count(*) FROM usage_marks WHERE name LIKE '%fleet%'"), 0)
	wantSame(t, "another name", must(s.Cursor(ctx, "other")).String(), "")

	for _, text := range []string{"someoneelses-1-1", s.ID() + "-9-9"} {
		if _, _, err := s.Export(ctx, new(bytes.Buffer), must(store.ParseCursor(text))); !errors.Is(err, store.ErrCursor) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParseCursor(f *testing.F) {
	for _, seed := range []string{"", "abc-1-2", "abc-2-1", "abc--1-2", "-1-2", "12", "abc-1-2-3", "abc-+1-99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cursor, err := store.ParseCursor(text)
		if err != nil {
			if !errors.Is(err, store.ErrCursor) {
				t.Fatal(err)
			}
		} else if again, err := store.ParseCursor(cursor.String()); err != nil || again != cursor {
			t.Fatalf("%q reads back as %v, %v", text, again, err)
		}
	})
}
