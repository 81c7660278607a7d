package store_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

func TestDeletingASessionReachesRunsWhoseEventsAreYetToCome(t *testing.T) {
	s := newStore(t)
	startingIn := func(id spec.ID, d time.Duration) *spec.RunUsageSummary {
		summary := summaryOf(id, 1, callOf("a", 1))
		summary.StartedAt = time.Now().Add(d)
		return summary
	}
	write(t, s, store.Options{}, toolOf("open", "t"))
	must(s.DeleteSession(t.Context(), "chat"))
	got := write(t, s, store.Options{}, startingIn("open", -time.Minute), startingIn("queued", -time.Minute), startingIn("later", time.Minute))
	wantSame(t, "result", got, store.Result{Stored: 1, Skipped: 2})
	wantSame(t, "runs, tool calls and counted calls",
		[]int64{queryInt(t, s, "SELECT count(*) FROM runs"), queryInt(t, s, "SELECT count(*) FROM tool_invocations"), sums(t, s).CallCount}, []int{1, 0, 1})

	write(t, s, store.Options{Restore: true}, startingIn("queued", -time.Minute))
	wantSame(t, "after a restore", write(t, s, store.Options{}, liveOf("queued", callOf("b", 1))).Stored, 1)
}

func TestAHostFindsAChatByTheNameThatItGaveTheRecorder(t *testing.T) {
	const chat, run = "team/chat 42", "run #1"
	s, summary := newStore(t), summaryOf(spec.CleanID(run), 1)
	summary.SessionID = new(spec.CleanID(chat))
	write(t, s, store.Options{}, summary)
	wantSame(t, "by run", must(s.UsageSummary(t.Context(), run)), summary)
	wantSame(t, "by session", len(must(s.UsageSummariesFor(t.Context(), chat))), 1)
	wantSame(t, "deleted", must(s.DeleteSession(t.Context(), chat)).Runs, 1)
}

func TestDeletingAPrunedRunIsCountedOnce(t *testing.T) {
	s := newStore(t)
	write(t, s, store.Options{}, summaryOf("a", 1), summaryOf("b", 1))
	must(s.Prune(t.Context(), allTime.Until))
	wantSame(t, "removed",
		[]store.Removed{must(s.DeleteRun(t.Context(), "a")), must(s.DeleteRun(t.Context(), "a")), must(s.DeleteSession(t.Context(), "chat"))},
		[]store.Removed{{Pruned: 1}, {}, {Pruned: 1}})
}

func TestAttachRefusesAHostThatCannotWaitForALock(t *testing.T) {
	for query, refused := range map[string]bool{"": true, "?_pragma=busy_timeout(5000)": false} {
		host := must(sql.Open("sqlite", filepath.Join(t.TempDir(), "app")+query))
		_, err := store.Attach(t.Context(), host)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "busy_timeout") {
			t.Errorf("with %q: %v", query, err)
		}
		succeed(t, host.Close())
	}
}
