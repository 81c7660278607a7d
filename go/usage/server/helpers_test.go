package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runtally/runtally/go/usage/server"
	"github.com/runtally/runtally/go/usage/server/api"
	"github.com/runtally/runtally/go/usage/store"
)

func newStore(t testing.TB) *store.Store {
	t.Helper()
	s, err := store.Create(t.Context(), filepath.Join(t.TempDir(), "usage.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// site is a server on loopback, over a store of its own.
type site struct {
	t     *testing.T
	url   string
	store *store.Store
}

func newSite(t *testing.T, opts server.Options) *site {
	t.Helper()
	s := newStore(t)
	srv := httptest.NewServer(server.New(s, opts))
	t.Cleanup(srv.Close)
	return &site{t, srv.URL, s}
}

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// do sends a request with the given names and values of headers.
func (s *site) do(method, path string, body io.Reader, headers ...string) answer {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, body)
	if err != nil {
		s.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return answer{s.t, resp.StatusCode, resp.Header, string(data)}
}

func (s *site) get(path string, headers ...string) answer {
	s.t.Helper()
	return s.do(http.MethodGet, path, nil, headers...)
}

func (s *site) post(body string, headers ...string) answer {
	s.t.Helper()
	return s.do(http.MethodPost, "/api/events", strings.NewReader(body), append([]string{"Content-Type", "application/x-ndjson"}, headers...)...)
}

func (s *site) runIDs(query string) (ids string) {
	s.t.Helper()
	for _, run := range decoded[api.RunList](s.get("/api/runs"+query), http.StatusOK).Runs {
		ids += " " + string(run.RunID)
	}
	return strings.TrimSpace(ids)
}

// decoded checks an answer's status, and that its body is exactly a T.
func decoded[T any](a answer, status int) (value T) {
	a.t.Helper()
	if a.status != status || a.header.Get("Content-Type") != "application/json" {
		a.t.Fatalf("got %d %s: %s\nwant %d and JSON", a.status, a.header.Get("Content-Type"), a.body, status)
	}
	decoder := json.NewDecoder(strings.NewReader(a.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		a.t.Fatalf("%v in %s", err, a.body)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// summaryLine is a run of one call to gpt-5 that started some hours ago.
func summaryLine(id, session string, hoursAgo, inputTokens int) string {
	at := time.Now().Add(-time.Duration(hoursAgo) * time.Hour).UTC().Format(time.RFC3339)
	tokens := fmt.Sprintf(`"input_tokens":%d,"output_tokens":0,"reasoning_tokens":null,"cache_read_tokens":null,"cache_write_tokens":null`, inputTokens)
	return fmt.Sprintf(`{"type":"run_usage_summary","schema_version":1,"run_id":%q,"trace_id":"t","session_id":%q,"agent":"a",`+
		`"started_at":%[3]q,"finished_at":%[3]q,"duration_ms":5,"terminal_reason":"completed","exception_type":null,`+
		`"calls":[{"attempt_id":"c","provider":"openai","model":"gpt-5","started_at":%[3]q,"duration_ms":5,"time_to_first_output_ms":null,`+
		`"retry_count":0,"terminal_reason":"completed","exception_type":null,%[4]s,"cost":null}],"totals":{%[4]s},"cache":null,"cost":null}`+"\n",
		id, session, at, tokens)
}
