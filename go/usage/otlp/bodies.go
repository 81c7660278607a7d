package otlp

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/runtally/runtally/go/usage"
	"github.com/runtally/runtally/spec"
)

// Field is a part of a request or response.
type Field string

// The fields, by the attributes that carry them.
const (
	Instructions = Field(semconv.GenAISystemInstructionsKey)
	Request      = Field(semconv.GenAIInputMessagesKey)
	Response     = Field(semconv.GenAIOutputMessagesKey)
)

// maxBody is how many bytes of a field are kept.
const maxBody = 16 << 10

// Bodies is the host's consent to send text. No environment variable can give it.
//
// With any field allowed, the spans of a run's calls wait until the run ends.
type Bodies struct {
	// Allow lists the fields that may leave. Any other is dropped unread.
	Allow []Field
	// Redact, if set, is given each allowed text whole, and returns what may
	// leave of it. Common forms of credentials are removed afterwards in any case.
	Redact func(field Field, text string) string
}

func (b *Bodies) check() error {
	for _, field := range b.Allow {
		if field != Instructions && field != Request && field != Response {
			return fmt.Errorf("otlp: Bodies.Allow has the unknown field %q", field)
		}
	}
	return nil
}

// Attach hands text to this exporter alone, for the span of the call in ctx,
// in place of any that the field has. It reaches no event, store or other
// subscriber. The result is false if the field is not allowed or there is no call.
//
// If ctx carries only a run, the call is the run's latest: so attach after the
// call, request included, and before the run ends, or the text is never sent.
// Where a run makes calls in parallel, give each a context from [usage.StartCall].
func (e *Exporter) Attach(ctx context.Context, field Field, text string) bool {
	if e.sender == nil || !slices.Contains(e.bodies.Allow, field) {
		return false
	}
	stamp := usage.StampFrom(ctx)
	if stamp.AttemptID == "" {
		return false
	}
	if e.bodies.Redact != nil {
		text = e.bodies.Redact(field, text)
	}
	// The clone lets go of a long text that was cut.
	text = strings.Clone(credentials().ReplaceAllString(shortened(text), "${name}[redacted]"))
	e.held.addBody(stamp.RunID, stamp.AttemptID, body{field, text})
	return true
}

// shortened drops the word that the cut falls in: half a credential would match no pattern.
func shortened(text string) string {
	if len(text) <= maxBody {
		return text
	}
	kept := strings.ToValidUTF8(text[:maxBody], "")
	return strings.TrimRightFunc(kept, func(r rune) bool { return '!' <= r && r <= '~' && r != '"' }) + "…"
}

var credentials = sync.OnceValue(func() *regexp.Regexp {
	const secretName = `(?i:password|passwd|secret|token|api[_-]?key|(?:access|secret|private)[_-]?key)`
	return regexp.MustCompile(strings.Join([]string{
		`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)`,
		`(?P<name>` + secretName + `\\?["']?\s*[:=]\s*|--[\w-]*` + secretName + ` +)(?:\\?"[^"]*"?|'[^']*'?|\S+)`,
		`(?i:authorization\\?["']?\s*[:=]\s*\\?["']?\w+\s+|\bbearer\s+)[\w.~+/=-]{8,}`,
		`[^\s/:@"']*:[^\s/@"']+@[\w.-]+`, // user:password@host
		// Keys by their vendors' prefixes. In escaped text, one may follow the n of \n.
		`(?:\b|\\[nrt])(?:sk|pk|rk|xai|gsk|hf|gh[pousr]|github_pat|glpat|xox[abeprs]|npm|pplx)[-_][\w-]{16,}`,
		`(?:AKIA|ASIA)[A-Z0-9]{16,}`, `AIza[\w-]{35}`, `ya29\.[\w.-]{20,}`,
		`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`, // a JSON Web Token
	}, "|"))
})

type body struct {
	field Field
	text  string
}

// attribute wraps the text in the JSON that the conventions give for its field.
func (b body) attribute(outcome spec.CallOutcome) attribute.KeyValue {
	var value any = []map[string]string{{"type": "text", "content": b.text}}
	switch b.field {
	case Request:
		value = []map[string]any{{"role": "user", "parts": value}}
	case Response:
		reason := "unknown" // the key is required, and no event holds the provider's word
		if outcome == spec.CallFailed {
			reason = "error"
		}
		value = []map[string]any{{"role": "assistant", "parts": value, "finish_reason": reason}}
	}
	encoded, _ := json.Marshal(value) // plain data
	return attribute.String(string(b.field), string(encoded))
}
