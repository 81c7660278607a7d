package usage_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage"
	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/spec"
)

// canary stands for content, and must reach no event.
const canary = "CANARY-7f3a"

// A recording is a recorder whose events are read back from their JSON, so
// every test also shows that they are valid and free of content.
type recording struct {
	*usage.Recorder
	t     *testing.T
	mu    sync.Mutex
	lines bytes.Buffer
}

func (r *recording) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lines.Write(p)
}

func record(t *testing.T, opts ...usage.Option) *recording {
	r := &recording{t: t}
	r.Recorder = usage.NewRecorder(append(opts, usage.WithSubscriber(usage.JSONLines(r)))...)
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
		eventsOf[event.Event](r)
	})
	return r
}

func eventsOf[E event.Event](r *recording) (events []E) {
	r.t.Helper()
	if err := r.Flush(context.Background()); err != nil {
		r.t.Fatal(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for line := range bytes.Lines(r.lines.Bytes()) {
		ev, err := spec.Events.Decode(line)
		if err != nil || bytes.Contains(line, []byte("CANARY")) {
			r.t.Fatalf("error %v in %s", err, line)
		}
		if e, ok := ev.(E); ok {
			events = append(events, e)
		}
	}
	return events
}

func samplePrices(t testing.TB) usage.Option {
	prices, err := price.Parse([]byte(`{"version":"1","updated_at":"2026-06-15","release_version":"1","models":{"m":{"provider":"p",
		"input_per_million":2,"output_per_million":10,"cache_write_per_million":2.5,"cache_read_per_million":0.2}}}`))
	if err != nil {
		t.Fatal(err)
	}
	return usage.WithPrices(prices)
}

func show[T any](p *T) string {
	if p == nil {
		return "-"
	}
	return fmt.Sprint(*p)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

// outline shows each call's outcome, error, tokens in and out, and retries.
func outline(calls ...spec.Call) string {
	var lines []string
	for _, c := range calls {
		line := fmt.Sprintf("%s %s %s/%s r%s", c.TerminalReason, show(c.ExceptionType), show(c.InputTokens), show(c.OutputTokens), show(c.RetryCount))
		if c.TokensPartial {
			line += " partial"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

// A reply is a RoundTripper that stands in for the network.
type reply func(*http.Request) (*http.Response, error)

func (r reply) RoundTrip(req *http.Request) (*http.Response, error) { return r(req) }

func respond(status int, body io.Reader, header ...string) reply {
	return func(req *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: headerOf(header), Body: io.NopCloser(body), ContentLength: -1, Request: req}, nil
	}
}

func ok(body string, header ...string) reply {
	return respond(http.StatusOK, strings.NewReader(body), header...)
}

func refuse(status int, header ...string) reply {
	return respond(status, strings.NewReader(`{"error":{"message":"`+canary+`"}}`), header...)
}

func headerOf(pairs []string) http.Header {
	h := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		h.Set(pairs[i], pairs[i+1])
	}
	return h
}

// script returns a recording client that gets these replies in turn.
func script(replies ...reply) *http.Client {
	return usage.Client(&http.Client{Transport: reply(func(req *http.Request) (*http.Response, error) {
		next := replies[0]
		replies = replies[1:]
		return next(req)
	})})
}

const (
	chatURL     = "http://models.test/" + canary + "/v1/chat/completions?key=" + canary
	chatRequest = `{"model":"asked","messages":[{"role":"user","content":"` + canary + `"}]}`
	chatAnswer  = `{"model":"m","choices":[{"message":{"content":"` + canary + `"}}],"usage":{"prompt_tokens":7,"completion_tokens":3}}`

	chatText  = `data: {"model":"m","choices":[{"delta":{"content":"` + canary + `"}}]}` + "\n\n"
	chatStop  = `data: {"choices":[{"finish_reason":"stop"}]}` + "\n\n"
	chatUsage = `data: {"usage":{"prompt_tokens":7,"completion_tokens":3}}` + "\n\ndata: [DONE]\n\n"
)

func newRequest(ctx context.Context, url, body string, header ...string) *http.Request {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	req.Header = headerOf(header)
	return req
}

// post sends a request and reads its response to the end.
func post(ctx context.Context, client *http.Client, url, body string, header ...string) (string, error) {
	resp, err := client.Do(newRequest(ctx, url, body, header...))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return string(text), err
}

// ask is post for a test that looks only at what was recorded.
func ask(ctx context.Context, client *http.Client, header ...string) {
	_, _ = post(ctx, client, chatURL, chatRequest, header...)
}
