package otlp

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/semconv/v1.41.0/genaiconv"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/spec"
)

type meters struct {
	isOff bool

	tokens                    metric.Int64Histogram
	callTime, firstOutputTime metric.Float64Histogram
	toolTime, runTime         metric.Float64Histogram
	cost                      metric.Float64Counter
}

func newMeters(provider metric.MeterProvider) (*meters, error) {
	meter := provider.Meter(scopeName, metric.WithSchemaURL(semconv.SchemaURL))
	// The conventions' bounds, and for a run ones that reach an hour.
	tokenBounds, timeBounds, runBounds := bounds(1, 4), bounds(0.01, 2), bounds(0.5, 2)

	tokens, tokensErr := genaiconv.NewClientTokenUsage(meter, tokenBounds)
	callTime, callErr := genaiconv.NewClientOperationDuration(meter, timeBounds)
	firstOutput, firstErr := genaiconv.NewClientOperationTimeToFirstChunk(meter, timeBounds)
	toolTime, toolErr := meter.Float64Histogram("runtally.tool.duration", metric.WithUnit("s"), metric.WithDescription("Duration of tool calls."), timeBounds)
	runTime, runErr := meter.Float64Histogram("runtally.run.duration", metric.WithUnit("s"), metric.WithDescription("Duration of agent runs."), runBounds)
	cost, costErr := meter.Float64Counter("runtally.cost", metric.WithUnit("{USD}"), metric.WithDescription("Estimated cost of the calls that have a price."))

	_, isOff := provider.(noop.MeterProvider)
	return &meters{isOff, tokens.Inst(), callTime.Inst(), firstOutput.Inst(), toolTime, runTime, cost},
		errors.Join(tokensErr, callErr, firstErr, toolErr, runErr, costErr)
}

func bounds(first, factor float64) metric.HistogramOption {
	list := []float64{first}
	for len(list) < 14 {
		list = append(list, list[len(list)-1]*factor)
	}
	return metric.WithExplicitBucketBoundaries(list...)
}

// record counts a call by its own event, and never again by its run's summary.
func (m *meters) record(ev event.Event) {
	if m.isOff {
		return
	}
	switch ev := ev.(type) {
	case *spec.RunUsageSummary:
		recordTime(m.runTime, &ev.DurationMS, labelled(describeRun(ev, 3)))
	case *spec.ToolCall:
		recordTime(m.toolTime, ev.DurationMS, labelled(describeTool(ev, 3)))
	case *spec.LLMCall:
		m.recordCall(ev)
	}
}

func (m *meters) recordCall(call *spec.LLMCall) {
	ctx, described := context.Background(), describeCall(call, 7)
	labels := labelled(described)
	recordTime(m.callTime, call.DurationMS, labels)
	recordTime(m.firstOutputTime, call.TimeToFirstOutputMS, labels)
	if call.Cost != nil {
		m.cost.Add(ctx, dollars(call.Cost), labels)
	}
	if n := inputTotal(&call.Tokens); n != nil {
		m.tokens.Record(ctx, *n, labelled(append(described, semconv.GenAITokenTypeInput)))
	}
	if n := outputTotal(&call.Tokens); n != nil {
		m.tokens.Record(ctx, *n, labelled(append(described, semconv.GenAITokenTypeOutput)))
	}
}

func recordTime(histogram metric.Float64Histogram, ms *int64, labels metric.RecordOption) {
	if ms != nil {
		histogram.Record(context.Background(), seconds(*ms), labels)
	}
}

func labelled(a []attribute.KeyValue) metric.MeasurementOption { return metric.WithAttributes(a...) }
