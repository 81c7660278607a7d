package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// messagesAPI stands where a provider's SDK would. It knows nothing of recording.
type messagesAPI struct {
	url    string
	client *http.Client
}

type request struct {
	Model        string            `json:"model"`
	CacheControl map[string]string `json:"cache_control"`
	Tools        []block           `json:"tools"`
	Messages     []message         `json:"messages"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type    string            `json:"type,omitempty"`
	Text    string            `json:"text,omitempty"`
	Name    string            `json:"name,omitempty"`
	Input   map[string]string `json:"input,omitempty"`
	Content string            `json:"content,omitempty"`
}

// send returns the first block of the model's reply. It retries a rate limit.
func (api *messagesAPI) send(ctx context.Context, r request) (block, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return block{}, err
	}
	for try := 1; ; try++ {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, api.url+"/v1/messages", bytes.NewReader(body))
		if err != nil {
			return block{}, err
		}
		resp, err := api.client.Do(req)
		if err != nil {
			return block{}, err
		}
		var reply message
		err = json.NewDecoder(resp.Body).Decode(&reply)
		resp.Body.Close()
		switch {
		case resp.StatusCode == http.StatusTooManyRequests && try < 3:
			time.Sleep(50 * time.Millisecond)
		case err != nil:
			return block{}, err
		case len(reply.Content) == 0:
			return block{}, fmt.Errorf("no reply: %s", resp.Status)
		default:
			return reply.Content[0], nil
		}
	}
}
