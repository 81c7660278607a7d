package main

import (
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// scriptedModel speaks Anthropic's Messages API. It calls the first tool that
// it is offered, then repeats the result. Its token counts are made up.
type scriptedModel struct {
	requests atomic.Int64
	cached   sync.Map // the models whose instructions it has seen
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req request
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil || len(req.Messages) == 0 || len(req.Tools) == 0 {
		http.Error(w, `{"type":"error"}`, http.StatusBadRequest)
		return
	}
	n := m.requests.Add(1)
	if n == 5 {
		http.Error(w, `{"type":"error"}`, http.StatusTooManyRequests)
		return
	}
	time.Sleep(time.Duration(10+n*7%30) * time.Millisecond)

	last := req.Messages[len(req.Messages)-1].Content[0]
	reply := block{Type: "tool_use", Name: req.Tools[0].Name, Input: map[string]string{"item": last.Text}}
	if last.Type == "tool_result" {
		reply = block{Type: "text", Text: last.Content}
	}
	read, written := 4200, 0
	if _, seen := m.cached.LoadOrStore(req.Model, true); !seen {
		read, written = written, read
	}
	_ = json.NewEncoder(w).Encode(map[string]any{
		"model":   req.Model,
		"content": []block{reply},
		"usage": map[string]int{
			"input_tokens": 90 * len(req.Messages), "output_tokens": 40 + len(reply.Text),
			"cache_read_input_tokens": read, "cache_creation_input_tokens": written,
		},
	})
}
