package sdks

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"
)

// A wire is one answer in one API. In each, the model says the canary, and
// uses 100 input tokens, 900 from the cache, 20 of output and 30 of reasoning.
type wire struct {
	whole   string
	opening []string // events up to and including the first text
	closing []string
	failure string // an event that reports an error
	atCut   string // the counts that are known after the opening
	binary  bool
}

const (
	allCounts = "100 20 30 900"
	noCounts  = "- - - -"

	errorBody = `{"type":"error","error":{"type":"api_error","code":500,"message":"$C"}}`

	chatUsage      = `"usage":{"prompt_tokens":1000,"completion_tokens":50,"total_tokens":1050,"prompt_tokens_details":{"cached_tokens":900},"completion_tokens_details":{"reasoning_tokens":30}}`
	responseObject = `{"model":"answered","output":[{"type":"message","content":[{"type":"output_text","text":"$C"}]},{"type":"function_call","arguments":"$C"}],` +
		`"usage":{"input_tokens":1000,"output_tokens":50,"total_tokens":1050,"input_tokens_details":{"cached_tokens":900},"output_tokens_details":{"reasoning_tokens":30}}}`
	geminiUsage = `"modelVersion":"answered","usageMetadata":{"promptTokenCount":1000,"cachedContentTokenCount":900,"candidatesTokenCount":20,"thoughtsTokenCount":30,"totalTokenCount":1050}`
)

var (
	anthropicWire = wire{
		whole: `{"type":"message","model":"answered","content":[{"type":"text","text":"$C"},{"type":"tool_use","input":{"model":"$C"}}],` +
			`"usage":{"input_tokens":100,"cache_read_input_tokens":900,"output_tokens":50,"output_tokens_details":{"thinking_tokens":30}}}`,
		opening: []string{
			`{"type":"message_start","message":{"model":"answered","content":[],"usage":{"input_tokens":100,"cache_read_input_tokens":900,"output_tokens":1}}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"$C"}}`,
		},
		closing: []string{
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":50,"output_tokens_details":{"thinking_tokens":30}}}`,
			`{"type":"message_stop"}`,
		},
		failure: errorBody,
		atCut:   "100 - - 900",
	}
	bedrockWire = func() wire { w := anthropicWire; w.binary = true; return w }()
	chatWire    = wire{
		whole:   `{"model":"answered","choices":[{"message":{"content":"$C","tool_calls":[{"function":{"arguments":"$C"}}]}}],` + chatUsage + `}`,
		opening: []string{`{"model":"answered","choices":[{"delta":{"content":"$C"}}]}`},
		closing: []string{`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, `{"choices":[],` + chatUsage + `}`, `[DONE]`},
		failure: `{"error":{"message":"$C"}}`,
		atCut:   noCounts,
	}
	responsesWire = wire{
		whole:   responseObject,
		opening: []string{`{"type":"response.created","response":{"model":"answered","instructions":"$C"}}`, `{"type":"response.output_text.delta","delta":"$C"}`},
		closing: []string{`{"type":"response.completed","response":` + responseObject + `}`},
		failure: errorBody,
		atCut:   noCounts,
	}
	geminiWire = wire{
		whole:   `{"candidates":[{"content":{"parts":[{"text":"$C"}]},"finishReason":"STOP"}],` + geminiUsage + `}`,
		opening: []string{`{"candidates":[{"content":{"parts":[{"text":"$C"}]}}],"modelVersion":"answered","usageMetadata":{"promptTokenCount":1000,"totalTokenCount":1000}}`},
		closing: []string{`{"candidates":[{"content":{"parts":[{"text":""}]},"finishReason":"STOP"}],` + geminiUsage + `}`},
		failure: errorBody,
		atCut:   "1000 0 - -",
	}
)

func planted(text string) string { return strings.ReplaceAll(text, "$C", canary) }

func sendJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After-Ms", "5")
	w.Header().Set("Request-Id", canary)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, planted(body))
}

func (x wire) sendEvents(w http.ResponseWriter, events ...string) {
	for _, event := range events {
		var named struct{ Type string }
		_ = json.Unmarshal([]byte(event), &named) // [DONE] is not JSON
		if x.binary {
			sendBinary(w, planted(event), named.Type == "error")
			continue
		}
		w.Header().Set("Content-Type", "text/event-stream")
		if named.Type != "" && x.whole != geminiWire.whole {
			fmt.Fprintf(w, "event: %s\n", named.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", planted(event))
	}
	w.(http.Flusher).Flush()
}

func sendBinary(w http.ResponseWriter, event string, exception bool) {
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	var msg eventstream.Message
	if exception {
		msg.Headers.Set(":message-type", eventstream.StringValue("exception"))
		msg.Headers.Set(":exception-type", eventstream.StringValue("modelStreamErrorException"))
		msg.Payload = []byte(planted(`{"message":"$C"}`))
	} else {
		msg.Headers.Set(":message-type", eventstream.StringValue("event"))
		msg.Headers.Set(":event-type", eventstream.StringValue("chunk"))
		msg.Payload, _ = json.Marshal(map[string][]byte{"bytes": []byte(event)})
	}
	_ = eventstream.NewEncoder().Encode(w, msg)
}
