package usage_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage"
	"github.com/runtally/runtally/go/usage/provider"
	"github.com/runtally/runtally/spec"
)

func tokens(in, out int64) provider.Usage {
	return provider.Usage{Tokens: spec.Tokens{InputTokens: &in, OutputTokens: &out}}
}

type quotaError struct{ error }

func (e quotaError) Unwrap() error { return e.error }

func TestEveryEndingGivesOneSummary(t *testing.T) {
	secret := errors.New(canary)
	for want, work := range map[string]func(cancel context.CancelCauseFunc) error{
		"completed -":                  func(cancel context.CancelCauseFunc) error { cancel(nil); return nil },
		"failed errors.errorString":    func(cancel context.CancelCauseFunc) error { cancel(nil); return fmt.Errorf("a: %w", secret) },
		"failed usage_test.quotaError": func(context.CancelCauseFunc) error { return fmt.Errorf("a: %w", quotaError{secret}) },
		"failed net.OpError": func(context.CancelCauseFunc) error {
			return errors.Join(secret, &url.Error{URL: canary, Err: &net.OpError{Err: secret}})
		},
		"failed url.Error":                func(context.CancelCauseFunc) error { return (*url.Error)(nil) },
		"failed context.DeadlineExceeded": func(context.CancelCauseFunc) error { return context.DeadlineExceeded },
		"max_turns -":                     func(context.CancelCauseFunc) error { return fmt.Errorf("a: %w", usage.ErrMaxTurns) },
		"cancelled context.Canceled": func(cancel context.CancelCauseFunc) error {
			cancel(nil)
			return &url.Error{Err: context.Canceled}
		},
		"cancelled errors.errorString": func(cancel context.CancelCauseFunc) error { cancel(secret); return secret },
	} {
		t.Run(want, func(t *testing.T) {
			rec := record(t)
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			_, run := rec.Start(ctx)
			equal(t, run.Summary(), nil)
			func() {
				var err error
				defer run.End(&err)
				err = work(cancel)
			}()
			equal(t, run.Finish(secret), run.Summary())

			summaries := eventsOf[*spec.RunUsageSummary](rec)
			equal(t, len(summaries), 1)
			equal(t, fmt.Sprint(summaries[0].TerminalReason, " ", show(summaries[0].ExceptionType)), want)
		})
	}
}

func TestPanicIsRecordedAndGoesOn(t *testing.T) {
	var seen []string
	rec := record(t, usage.WithSubscriber(usage.SubscriberFunc(func(ev event.Event) {
		switch ev := ev.(type) {
		case *spec.ToolCall:
			seen = append(seen, string(ev.Status)+" "+show(ev.ExceptionType))
		case *spec.RunUsageSummary:
			seen = append(seen, outline(ev.Calls...), string(ev.TerminalReason)+" "+show(ev.ExceptionType))
		}
	})))
	defer func() {
		equal(t, recover(), any(canary))
		// No Flush here: the panic must have waited for delivery.
		equal(t, fmt.Sprint(seen), "[error panic failed panic -/- r0 failed panic]")
	}()
	ctx, run := rec.Start(t.Context())
	defer run.End(nil)
	_, call := usage.StartCall(ctx, "p", "m")
	defer call.End(nil)
	defer usage.StartTool(ctx, "search").End(nil)
	panic(canary)
}

func TestGoexitIsAFailure(t *testing.T) {
	rec := record(t)
	var exiting sync.WaitGroup
	exiting.Go(func() {
		var err error
		ctx, run := rec.Start(t.Context())
		defer run.End(&err)
		_, call := usage.StartCall(ctx, "p", "m")
		defer call.End(nil)
		defer usage.StartTool(ctx, "search").End(&err)
		defer func() { defer usage.StartTool(ctx, "clean up").End(nil) }()
		runtime.Goexit()
	})
	exiting.Wait()
	s, tools := eventsOf[*spec.RunUsageSummary](rec)[0], eventsOf[*spec.ToolCall](rec)
	equal(t, fmt.Sprint(s.TerminalReason, " ", show(s.ExceptionType)), "failed runtime.Goexit")
	equal(t, outline(s.Calls...), "failed runtime.Goexit -/- r0")
	equal(t, show(tools[0].ExceptionType)+" "+show(tools[1].ExceptionType), "- runtime.Goexit")
}

func TestRecordingByHand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rec := record(t, samplePrices(t))
		ctx, run := rec.Start(t.Context(), usage.Agent("a\n"), usage.Session("ann@example.com"), usage.RunID("r1"), usage.Trace("t1"))
		callCtx, call := usage.StartCall(ctx, "p", "/home/"+canary+"/m")
		call.Retry(spec.RetryAuthRefresh, time.Second, errors.New(canary))
		time.Sleep(time.Second)
		call.FirstOutput()
		time.Sleep(time.Second)
		call.FirstOutput()
		u := tokens(1000, 100)
		u.ReasoningTokens, u.CacheReadTokens = new(int64(-1)), new(int64(1000))
		call.Report(u)
		*u.InputTokens = 0
		call.CachePlan(spec.CacheAutomatic)
		call.Finish(nil)
		call.Report(tokens(1, 1))
		call.Finish(errors.New("late"))
		tool := usage.StartTool(ctx, "search")
		tool.Retry()
		time.Sleep(time.Second)
		tool.Finish(nil)
		tool.Finish(nil)
		s := run.Finish(nil)

		equal(t, usage.Footer(s), "3.0 s · 2,100 tokens · 1 call · $0.0032 estimated")
		equal(t, show(s.Cache.SavingsNanoUSD), "1800000")
		equal(t, len(eventsOf[event.Event](rec)), 4)
		c, retry, used := eventsOf[*spec.LLMCall](rec)[0], eventsOf[*spec.ModelRetry](rec)[0], eventsOf[*spec.ToolCall](rec)[0]
		equal(t, outline(c.Call), "completed - 1000/100 r1")
		equal(t, c.Cost.NanoUSD, 3_200_000)
		equal(t, [...]string{show(c.DurationMS), show(c.TimeToFirstOutputMS), show(c.Agent), string(c.Model)}, [...]string{"2000", "1000", "a", "m"})
		equal(t, [...]any{retry.AttemptID, retry.FailedOrdinal, retry.NextOrdinal, retry.DelayMS}, [...]any{c.AttemptID, int64(1), int64(2), int64(1000)})
		equal(t, show(used.DurationMS)+" "+show(used.RetryCount), "1000 1")
		for _, ctx := range []context.Context{ctx, callCtx} {
			equal(t, usage.StampFrom(ctx), usage.Stamp{RunID: "r1", TraceID: "t1", AttemptID: c.AttemptID})
		}
	})
}

func TestSubagentsInParallel(t *testing.T) {
	rec := record(t)
	ctx, parent := rec.Start(t.Context(), usage.Session("s"))
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			sub, run := rec.Start(ctx)
			defer run.End(nil)
			for _, ctx := range []context.Context{ctx, sub, sub} {
				_, call := usage.StartCall(ctx, "p", "m")
				call.Report(tokens(1, 1))
				call.Finish(nil)
			}
		})
	}
	all.Wait()
	top := parent.Finish(nil)
	equal(t, show(top.Totals.InputTokens), "20")
	uuid7 := regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
	last := top.RunID
	for _, c := range top.Calls {
		if c.AttemptID <= last || !uuid7.MatchString(string(c.AttemptID)) {
			t.Errorf("id %s follows %s", c.AttemptID, last)
		}
		last = c.AttemptID
	}
	for _, s := range eventsOf[*spec.RunUsageSummary](rec)[:20] {
		equal(t, [...]any{*s.ParentRunID, s.TraceID, show(s.SessionID), len(s.Calls)}, [...]any{top.RunID, top.TraceID, "s", 2})
	}
}

// However a call and the end of its run interleave, one summary has the call.
func TestCallsThatRaceTheEndOfTheirRun(t *testing.T) {
	rec := record(t)
	for range 100 {
		ctx, run := rec.Start(t.Context())
		var all sync.WaitGroup
		all.Go(func() { ask(ctx, script(refuse(500))) })
		all.Go(func() { ask(ctx, script(ok(chatAnswer))) })
		all.Go(func() { run.Finish(nil) })
		all.Wait()
	}
	equal(t, rec.Close(), nil)
	var summed, live []spec.ID
	for _, s := range eventsOf[*spec.RunUsageSummary](rec) {
		for _, c := range s.Calls {
			summed = append(summed, c.AttemptID)
		}
	}
	for _, c := range eventsOf[*spec.LLMCall](rec) {
		live = append(live, c.AttemptID)
	}
	slices.Sort(summed)
	slices.Sort(live)
	if len(live) < 100 || !slices.Equal(summed, live) {
		t.Errorf("%d calls were published, and %d summed", len(live), len(summed))
	}
}

func TestCallAfterItsRunGetsARunOfItsOwn(t *testing.T) {
	rec := record(t)
	ctx, run := rec.Start(t.Context(), usage.Agent("a"))
	first := run.Finish(nil)
	ask(ctx, script(ok(chatAnswer)))
	late := eventsOf[*spec.RunUsageSummary](rec)[1]
	equal(t, [...]any{*late.ParentRunID, show(late.Agent), outline(late.Calls...)}, [...]any{first.RunID, "a", "completed - 7/3 r0"})
}

func TestCloseEndsOpenRuns(t *testing.T) {
	rec := record(t)
	ctx, run := rec.Start(t.Context())
	usage.StartCall(ctx, "p", "m")
	equal(t, rec.Close(), nil)
	equal(t, run.Finish(nil).TerminalReason, spec.RunCancelled)
	equal(t, outline(eventsOf[*spec.RunUsageSummary](rec)[0].Calls...), "cancelled - -/- r0")
}

func TestAbsurdCountsDoNotCostTheSummary(t *testing.T) {
	rec := record(t, samplePrices(t))
	ctx, run := rec.Start(t.Context())
	for _, n := range []int64{5, 1 << 41, 1 << 41, 1 << 41, event.MaxSafeInt, event.MaxSafeInt} {
		_, call := usage.StartCall(ctx, "p", "m")
		call.Report(tokens(n, 0))
		call.Finish(nil)
	}
	run.Finish(nil)
	calls := eventsOf[*spec.RunUsageSummary](rec)[0].Calls
	equal(t, outline(calls[0], calls[5]), "completed - 5/0 r0; completed - -/- r0")
}

func TestWithoutARecorderNothingHappens(t *testing.T) {
	var rec *usage.Recorder
	ctx, run := rec.Start(t.Context())
	defer run.End(nil)
	ctx, call := usage.StartCall(ctx, "p", "m")
	defer call.End(nil)
	call.Retry(spec.RetryOther, 0, nil)
	call.Report(tokens(1, 1))
	usage.CacheInvalidated(ctx, spec.InvalidationOther)
	usage.StartTool(ctx, "t").Finish(nil)
	equal(t, usage.StampFrom(ctx), usage.Stamp{})
	equal(t, usage.FooterDetails(run.Finish(nil)), "")
	equal(t, rec.Close(), nil)
}
