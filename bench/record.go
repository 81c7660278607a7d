package main

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/runtally/runtally/bench/race"
	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage"
	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/go/usage/price/bundled"
	"github.com/runtally/runtally/go/usage/provider"
	"github.com/runtally/runtally/spec"
)

// Each side records a call, and its share of opening and closing a run, and
// hands them from a queue to a receiver that does nothing. Neither may drop any.

const recordedModel = "claude-sonnet-4-6"

func init() {
	comparisons = append(comparisons,
		recordRace("runs of 4 calls", 4, false, 2),
		recordRace("runs of 100 calls", 100, false, 2),
		// A span has no cost, so here the peer does less.
		recordRace("runs of 4 calls, priced", 4, true, 0))
}

func recordRace(input string, callsPerRun int, priced bool, target float64) race.Comparison {
	return race.Comparison{Feature: "record a call", Via: "Go", Input: input, Prepare: func(env *race.Env) ([]race.Contender, error) {
		var prices *price.Table
		if priced {
			prices = bundled.Table()
		}
		return []race.Contender{
			{Name: "runtally", Run: recordCalls(env, callsPerRun, prices)},
			{Name: "OpenTelemetry SDK span", Target: target, Run: recordSpans(env, callsPerRun)},
		}, nil
	}}
}

// inRuns times n calls in runs of callsPerRun, and the flush that follows them.
func inRuns(callsPerRun int, run func(calls int), flush func(context.Context) error) func(int) (race.Cost, error) {
	return func(n int) (race.Cost, error) {
		return race.CPU(func() error {
			for left := n; left > 0; left -= callsPerRun {
				run(min(left, callsPerRun))
			}
			return flush(context.Background())
		})(1)
	}
}

func recordCalls(env *race.Env, callsPerRun int, prices *price.Table) func(int) (race.Cost, error) {
	rec := usage.NewRecorder(usage.WithPrices(prices), usage.WithSubscriber(usage.SubscriberFunc(func(event.Event) {})))
	env.Cleanup(func() { _ = rec.Close() })
	return inRuns(callsPerRun, func(calls int) {
		ctx, run := rec.Start(context.Background(), usage.Agent("researcher"), usage.Session("chat-1"))
		for i := range int64(calls) {
			_, call := usage.StartCall(ctx, "anthropic", recordedModel)
			call.FirstOutput()
			call.Report(provider.Usage{Tokens: spec.Tokens{
				InputTokens: new(1200 + i), OutputTokens: new(80 + i), ReasoningTokens: new(30 + i),
				CacheReadTokens: new(9000 + i), CacheWriteTokens: new(400 + i),
			}})
			call.Finish(nil)
		}
		run.Finish(nil)
	}, func(ctx context.Context) error {
		if n := rec.Dropped(); n > 0 {
			return fmt.Errorf("%d events were dropped", n)
		}
		return rec.Flush(ctx)
	})
}

func recordSpans(env *race.Env, callsPerRun int) func(int) (race.Cost, error) {
	spans := sdktrace.NewTracerProvider(sdktrace.WithBatcher(tracetest.NewNoopExporter(), sdktrace.WithBlocking()))
	env.Cleanup(func() { _ = spans.Shutdown(context.Background()) })
	tracer := spans.Tracer("bench")
	agent, session := attribute.String("gen_ai.agent.name", "researcher"), attribute.String("gen_ai.conversation.id", "chat-1")
	return inRuns(callsPerRun, func(calls int) {
		ctx, run := tracer.Start(context.Background(), "invoke_agent researcher", trace.WithAttributes(agent, session))
		for i := range int64(calls) {
			_, call := tracer.Start(ctx, "chat "+recordedModel)
			call.SetAttributes(agent, session,
				attribute.String("gen_ai.provider.name", "anthropic"),
				attribute.String("gen_ai.response.model", recordedModel),
				attribute.Float64("gen_ai.response.time_to_first_chunk", 0.42),
				attribute.Int64("runtally.retry_count", 0),
				attribute.Int64("gen_ai.usage.input_tokens", 1200+i),
				attribute.Int64("gen_ai.usage.output_tokens", 80+i),
				attribute.Int64("gen_ai.usage.reasoning.output_tokens", 30+i),
				attribute.Int64("gen_ai.usage.cache_read.input_tokens", 9000+i),
				attribute.Int64("gen_ai.usage.cache_creation.input_tokens", 400+i))
			call.End()
		}
		run.End()
	}, spans.ForceFlush)
}
