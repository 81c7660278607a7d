package otlp_test

import (
	"context"
	"fmt"
	"log"
	"regexp"

	"go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/runtally/runtally/go/usage"
	"github.com/runtally/runtally/go/usage/otlp"
)

func Example() {
	ctx := context.Background()
	// With empty options, spans and metrics go where the OTEL_* variables say.
	spans := tracetest.NewInMemoryExporter()
	exporter, err := otlp.New(ctx, otlp.Options{SpanExporter: spans, MeterProvider: noop.NewMeterProvider()})
	if err != nil {
		log.Fatal(err)
	}
	defer exporter.Shutdown(ctx) //nolint:errcheck // an example
	rec := usage.NewRecorder(usage.WithSubscriber(exporter))

	runCtx, run := rec.Start(ctx, usage.Agent("researcher"))
	usage.StartTool(runCtx, "search").Finish(nil)
	run.Finish(nil)

	rec.Close()
	for _, span := range spans.GetSpans() {
		fmt.Println(span.Name)
	}
	// Output:
	// execute_tool search
	// invoke_agent researcher
}

func ExampleExporter_Attach() {
	ctx, spans := context.Background(), tracetest.NewInMemoryExporter()
	email := regexp.MustCompile(`\S+@\S+`)
	exporter, err := otlp.New(ctx, otlp.Options{SpanExporter: spans, MeterProvider: noop.NewMeterProvider(), Bodies: otlp.Bodies{
		Allow:  []otlp.Field{otlp.Request},
		Redact: func(_ otlp.Field, text string) string { return email.ReplaceAllString(text, "[email]") },
	}})
	if err != nil {
		log.Fatal(err)
	}
	rec := usage.NewRecorder(usage.WithSubscriber(exporter))

	ctx, run := rec.Start(ctx)
	ctx, call := usage.StartCall(ctx, "openai", "gpt-5")
	exporter.Attach(ctx, otlp.Request, "Write to ann@example.com today")
	exporter.Attach(ctx, otlp.Response, "not allowed, so dropped")
	call.Finish(nil)
	run.Finish(nil)

	rec.Close()
	attributes := spans.GetSpans()[0].Attributes
	fmt.Println(attributes[len(attributes)-1].Value.AsString())
	// Output: [{"parts":[{"content":"Write to [email] today","type":"text"}],"role":"user"}]
}
