package store_test

import (
	"sync"
	"testing"

	"github.com/runtally/runtally/go/usage"
)

func TestTheStoreReceivesEveryRecordedEvent(t *testing.T) {
	s := newStore(t)
	recorder := usage.NewRecorder(usage.WithSubscriber(s))
	var agents sync.WaitGroup
	for range 8 {
		agents.Go(func() {
			for range 100 {
				ctx, run := recorder.Start(t.Context(), usage.Session("chat"))
				_, call := usage.StartCall(ctx, "acme", "small")
				call.Finish(nil)
				usage.StartTool(ctx, "search").Finish(nil)
				run.Finish(nil)
			}
		})
	}
	agents.Wait()
	succeed(t, recorder.Close())
	wantSame(t, "summaries, calls and tool calls", []any{
		len(must(s.UsageSummariesFor(t.Context(), "chat"))),
		queryInt(t, s, "SELECT count(*) FROM llm_calls WHERE seen_live AND position = 0 AND live_event IS NULL"),
		queryInt(t, s, "SELECT count(*) FROM tool_invocations"),
	}, []int{800, 800, 800})
}
