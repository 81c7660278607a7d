package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicsse "github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
	"github.com/openai/openai-go/v3"
	openaisse "github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"github.com/runtally/runtally/bench/race"
	"github.com/runtally/runtally/go/usage"
)

// runtally is timed through usage.Transport, with a run around each stream.
// An SDK only decodes the events, and does not accumulate them.

// A streamFormat is a sample stream, and the official way to read its output tokens.
type streamFormat struct {
	api, path, sdk   string
	opening, closing []string
	delta            string // with %s for a JSON string
	decode           func(source memoryTransport) (func() (int64, error), error)
}

const streamedOutputTokens = 57

var streamFormats = []streamFormat{{
	api: "Anthropic Messages", path: "/v1/messages", sdk: "anthropic-sdk-go",
	opening: []string{
		`{"type":"message_start","message":{"id":"msg_01","type":"message","role":"assistant","model":"claude-sonnet-4-6","content":[],"stop_reason":null,"usage":{"input_tokens":12,"cache_read_input_tokens":4000,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
	},
	delta:   `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%s}}`,
	closing: []string{`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":57}}`, `{"type":"message_stop"}`},
	decode: decodeEvents(func(resp *http.Response) *anthropicsse.Stream[anthropic.MessageStreamEventUnion] {
		return anthropicsse.NewStream[anthropic.MessageStreamEventUnion](anthropicsse.NewDecoder(resp), nil)
	}, func(e anthropic.MessageStreamEventUnion) int64 { return e.Usage.OutputTokens }),
}, {
	api: "OpenAI Chat", path: "/v1/chat/completions", sdk: "openai-go",
	delta: `{"id":"chatcmpl-01","object":"chat.completion.chunk","created":1780000000,"model":"gpt-5.6","service_tier":"default","system_fingerprint":"fp_01","choices":[{"index":0,"delta":{"content":%s},"logprobs":null,"finish_reason":null}],"usage":null}`,
	closing: []string{
		`{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":31,"completion_tokens":57,"total_tokens":88}}`, `[DONE]`,
	},
	decode: decodeEvents(openAIEvents[openai.ChatCompletionChunk], func(e openai.ChatCompletionChunk) int64 { return e.Usage.CompletionTokens }),
}, {
	api: "OpenAI Responses", path: "/v1/responses", sdk: "openai-go",
	opening: []string{`{"type":"response.created","response":{"id":"resp_01","status":"in_progress","model":"gpt-5.6","output":[],"usage":null}}`},
	delta:   `{"type":"response.output_text.delta","sequence_number":2,"item_id":"msg_01","output_index":0,"content_index":0,"delta":%s,"logprobs":[]}`,
	closing: []string{`{"type":"response.completed","response":{"id":"resp_01","status":"completed","model":"gpt-5.6","output":[],"usage":{"input_tokens":31,"output_tokens":57,"total_tokens":88}}}`},
	decode:  decodeEvents(openAIEvents[responses.ResponseStreamEventUnion], func(e responses.ResponseStreamEventUnion) int64 { return e.Response.Usage.OutputTokens }),
}, {
	api: "Gemini", path: "/v1beta/models/gemini-2.5-flash:streamGenerateContent", sdk: "genai",
	delta:   `{"candidates":[{"content":{"parts":[{"text":%s}],"role":"model"},"index":0}],"usageMetadata":{"promptTokenCount":31,"candidatesTokenCount":7,"totalTokenCount":38},"modelVersion":"gemini-2.5-flash","responseId":"01"}`,
	closing: []string{`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":31,"candidatesTokenCount":57,"totalTokenCount":88}}`},
	decode:  decodeGemini,
}}

func init() {
	for _, format := range streamFormats {
		for _, deltas := range []int{20, 5000} {
			comparisons = append(comparisons, race.Comparison{
				Feature: "read a stream's usage", Via: "Go", Input: fmt.Sprintf("%s, %d deltas", format.api, deltas),
				Prepare: func(*race.Env) ([]race.Contender, error) {
					source := format.stream(deltas)
					decode, err := format.decode(source)
					return []race.Contender{
						{Name: "runtally", Run: findingOutput(meterStream(source, format.path))},
						{Name: format.sdk, Target: 5, Run: findingOutput(decode)},
					}, err
				},
			})
		}
	}
}

func findingOutput(read func() (int64, error)) func(int) (race.Cost, error) {
	return race.CPU(func() error {
		n, err := read()
		if err == nil && n != streamedOutputTokens {
			err = fmt.Errorf("read %d output tokens", n)
		}
		return err
	})
}

func (f streamFormat) stream(deltas int) memoryTransport {
	texts := []string{`" the"`, `" quick brown fox"`, `".\n\n"`, `" said \"héllo\""`, `" jumps over the lazy dog, and then"`}
	events := append([]string{}, f.opening...)
	for i := range deltas {
		events = append(events, fmt.Sprintf(f.delta, texts[i%len(texts)]))
	}
	var stream []byte
	for _, event := range append(events, f.closing...) {
		var named struct{ Type string }
		if json.Unmarshal([]byte(event), &named) == nil && named.Type != "" {
			stream = fmt.Appendf(stream, "event: %s\n", named.Type)
		}
		stream = fmt.Appendf(stream, "data: %s\n\n", event)
	}
	return stream
}

// A memoryTransport answers every request with one stream.
type memoryTransport []byte

func (m memoryTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {"text/event-stream"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(bytes.NewReader(m)), Request: req}, nil
}

func meterStream(source memoryTransport, path string) func() (int64, error) {
	rec, transport := usage.NewRecorder(), &usage.Transport{Base: source}
	return func() (int64, error) {
		ctx, run := rec.Start(context.Background())
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+path, strings.NewReader(`{"model":"m"}`))
		if err != nil {
			return 0, err
		}
		resp, err := transport.RoundTrip(req)
		if err != nil {
			return 0, err
		}
		defer resp.Body.Close()
		_, err = io.Copy(io.Discard, resp.Body)
		if n := run.Finish(err).Totals.OutputTokens; n != nil {
			return *n, err
		}
		return 0, err
	}
}

type eventStream[E any] interface {
	Next() bool
	Current() E
	Err() error
}

func openAIEvents[E any](resp *http.Response) *openaisse.Stream[E] {
	return openaisse.NewStream[E](openaisse.NewDecoder(resp), nil)
}

func decodeEvents[E any, S eventStream[E]](open func(*http.Response) S, outputOf func(E) int64) func(memoryTransport) (func() (int64, error), error) {
	return func(source memoryTransport) (func() (int64, error), error) {
		return func() (output int64, _ error) {
			resp, err := source.RoundTrip(nil)
			if err != nil {
				return 0, err
			}
			defer resp.Body.Close()
			events := open(resp)
			for events.Next() {
				output = max(output, outputOf(events.Current()))
			}
			return output, events.Err()
		}, nil
	}
}

// decodeGemini goes through the client, as genai exports no decoder.
func decodeGemini(source memoryTransport) (func() (int64, error), error) {
	ctx := context.Background()
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: "none", HTTPClient: &http.Client{Transport: source},
	})
	return func() (output int64, _ error) {
		for resp, err := range client.Models.GenerateContentStream(ctx, "gemini-2.5-flash", genai.Text("?"), nil) {
			if err != nil {
				return 0, err
			}
			output = int64(resp.UsageMetadata.CandidatesTokenCount)
		}
		return output, nil
	}, err
}
