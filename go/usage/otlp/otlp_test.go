package otlp

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/runtally/runtally/go/usage"
	"github.com/runtally/runtally/spec"
)

// What is sent is tested in the module e2e, with the Collector's decoder. Nothing here connects.

func TestEndpoint(t *testing.T) {
	for _, c := range []struct{ given, general, own, protocol, want string }{
		{want: "http://localhost:4318/v1/traces"},
		{general: "https://example.com/otlp/", want: "https://example.com/otlp/v1/traces"},
		{general: "https://example.com", own: "https://example.org/spans", want: "https://example.org/spans"},
		{own: "https://example.org", want: "https://example.org/"},
		{given: "http://example.net/v1/traces", own: "https://example.org/spans", want: "http://example.net/v1/traces"},
		{given: "example.net:4318", want: "the endpoint must be a URL"},
		{general: "http://", want: "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL"},
		{own: "https://me:hidden@example.org", want: "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must have no user"},
		{protocol: "grpc", want: "use http/protobuf"},
	} {
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", c.general)
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", c.own)
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", c.protocol)
		got, err := signal("traces").endpoint(c.given)
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hidden")) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

// attached returns what would leave of a text.
func attached(t *testing.T, text string) string {
	e, err := New(t.Context(), Options{
		SpanExporter: tracetest.NewNoopExporter(), MeterProvider: noop.NewMeterProvider(), Bodies: Bodies{Allow: []Field{Request}},
	})
	if err != nil {
		t.Fatal(err)
	}
	rec := usage.NewRecorder()
	defer rec.Close()
	ctx, run := rec.Start(t.Context())
	defer run.Finish(nil)
	if e.Attach(ctx, Request, text) {
		t.Error("text was taken before any call")
	}
	ctx, _ = usage.StartCall(ctx, "openai", "gpt-5")
	if e.Attach(ctx, Response, text) || !e.Attach(ctx, Request, text) {
		t.Fatal("the allowlist was not followed")
	}
	stamp := usage.StampFrom(ctx)
	return e.held.take(stamp.RunID, stamp.AttemptID).bodies[0].text
}

func TestCredentialsAreRedacted(t *testing.T) {
	const secret = "SECRET0123456789SECRET"
	for _, form := range []string{
		"sk-%s", "sk-ant-api03-%s", `line\nsk-proj-%s`, "ghp_%s", "xoxb-1-%s", "AKIA%s", "AIza%s0123456789abc", "eyJhbGciOiJI.%s.%[1]s",
		"Authorization: Basic %s", `{"authorization":"Bearer %s"}`, "OPENAI_API_KEY=%s", `"password": "two %s"`, `{\"client_secret\":\"%s\"}`,
		"aws_secret_access_key = %s", "--db-password %s", "postgres://me:%s@db/x", "redis://:%s@db", "-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----",
	} {
		text := fmt.Sprintf(form, secret)
		if got := attached(t, "before "+text+" after"); strings.Contains(got, "SECRET") ||
			!strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, " after") {
			t.Errorf("%s: got %s", form, got)
		}
		// Nor does a part of one leave when the text is cut within it.
		cut := maxBody - strings.Index(text, secret) - 8
		if got := attached(t, strings.Repeat(" ", cut)+text); strings.Contains(got, "SECRET") {
			t.Errorf("%s: a cut text ends in %q", form, strings.TrimSpace(got))
		}
	}
	if got := attached(t, `{"password": "x"}`); got != `{"password": [redacted]}` {
		t.Errorf("got %s", got)
	}
	const harmless = "The task-based-approach-to-planning uses 12 tokens; see https://example.com:8080/a or write to me@example.com."
	if got := attached(t, harmless); got != harmless {
		t.Errorf("got %s", got)
	}
}

func TestALongTextIsCut(t *testing.T) {
	if got := attached(t, strings.Repeat("語", maxBody)); len(got) > maxBody+len("…") || len(got) < maxBody-3 || !utf8.ValidString(got) {
		t.Errorf("got %d bytes, valid: %v", len(got), utf8.ValidString(got))
	}
}

func TestSubagentInAnotherTraceHasNoParentSpan(t *testing.T) {
	sent := tracetest.NewInMemoryExporter()
	e, err := New(t.Context(), Options{SpanExporter: sent, MeterProvider: noop.NewMeterProvider()})
	if err != nil {
		t.Fatal(err)
	}
	rec := usage.NewRecorder(usage.WithSubscriber(e))
	ctx, _ := rec.Start(t.Context())
	for _, trace := range []string{"", "another"} {
		_, subagent := rec.Start(ctx, usage.Trace(trace))
		subagent.Finish(nil)
	}
	if err := rec.Close(); err != nil {
		t.Fatal(err)
	}
	if spans := sent.GetSpans(); !spans[0].Parent.IsValid() || spans[1].Parent.IsValid() {
		t.Errorf("the parents are %v and %v", spans[0].Parent.SpanID(), spans[1].Parent.SpanID())
	}
}

func TestWhatIsHeldIsBounded(t *testing.T) {
	var h held
	text := body{Request, strings.Repeat("x", maxBody)}
	const runs = 2 * maxHeld / maxBody
	for i := range runs {
		h.addBody(spec.ID(fmt.Sprint(i)), "a", text)
		h.addBody("busy", "a", text)
	}
	if h.size > maxHeld || len(h.take("0", "a").bodies) != 0 || len(h.take("busy", "a").bodies) != 1 {
		t.Errorf("holds %d bytes, or the wrong runs", h.size)
	}
	for i := range runs {
		h.forget(spec.ID(fmt.Sprint(i)))
	}
	if h.size != 0 || len(h.runs) != 0 {
		t.Errorf("holds %d bytes of %d runs after all have ended", h.size, len(h.runs))
	}
}
