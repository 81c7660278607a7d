package server_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage/price/bundled"
	"github.com/runtally/runtally/go/usage/server"
	"github.com/runtally/runtally/go/usage/server/api"
	"github.com/runtally/runtally/go/usage/store"
)

func TestPostStoresTheGoodAndListsTheBad(t *testing.T) {
	s := newSite(t, server.Options{Prices: bundled.Table()})
	first := summaryLine("a", "s", 2, 1000)
	withContent := strings.Replace(summaryLine("x", "s", 1, 1), `"agent"`, `"prompt":"SECRET","agent"`, 1)
	a := s.post(first + "\n" + withContent + "{broken\n" + summaryLine("b", "s", 1, 1))
	got := decoded[api.IngestResult](a, http.StatusUnprocessableEntity)
	equal(t, "counts", fmt.Sprint(got.Stored, got.Refused, got.Filled, len(got.FilledFrom)), "2 2 2 1")
	equal(t, "first refusal", fmt.Sprintf("%d %s %s", got.Refusals[0].Line, got.Refusals[0].Code, got.Refusals[0].Path), "3 unknown_field /prompt")
	equal(t, "second refusal", got.Refusals[1].Line, 4)
	equal(t, "its code", got.Refusals[1].Code, event.MalformedJSON)
	equal(t, "content in the answer", strings.Contains(a.body, "SECRET"), false)
	equal(t, "stored by the time of the answer", s.runIDs(""), "b a")

	again := decoded[api.IngestResult](s.post(first), http.StatusOK)
	equal(t, "sent again", fmt.Sprint(again.Stored, again.Unchanged), "0 1")
}

func TestRefusalsAreBounded(t *testing.T) {
	got := decoded[api.IngestResult](newSite(t, server.Options{}).post(strings.Repeat("{}\n", 1500)), http.StatusUnprocessableEntity)
	equal(t, "refused and listed", fmt.Sprint(got.Refused, len(got.Refusals)), "1500 1000")
}

func zipped(text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return buf.String()
}

func TestFormsOfBody(t *testing.T) {
	a, b := summaryLine("a", "s", 2, 1), summaryLine("b", "s", 1, 1)
	for name, c := range map[string]struct {
		body    string
		headers []string
	}{
		"array":        {"[" + a + "," + b + "]", []string{"Content-Type", "application/json; charset=utf-8"}},
		"BOM and CRLF": {"\ufeff" + strings.ReplaceAll(a+"\n"+b, "\n", "\r\n"), nil},
		"gzip":         {zipped(a + b), []string{"Content-Encoding", "gzip"}},
	} {
		equal(t, name, decoded[api.IngestResult](newSite(t, server.Options{}).post(c.body, c.headers...), http.StatusOK).Stored, 2)
	}
}

func TestPostIsRefused(t *testing.T) {
	line := summaryLine("a", "s", 1, 1)
	for name, c := range map[string]struct {
		opts    server.Options
		headers []string
		status  int
	}{
		"a form":         {headers: []string{"Content-Type", "text/plain"}, status: http.StatusUnsupportedMediaType},
		"brotli":         {headers: []string{"Content-Encoding", "br"}, status: http.StatusUnsupportedMediaType},
		"not gzip":       {headers: []string{"Content-Encoding", "gzip"}, status: http.StatusBadRequest},
		"another origin": {headers: []string{"Origin", "https://other.example"}, status: http.StatusForbidden},
		"no token":       {opts: server.Options{Token: "t"}, status: http.StatusUnauthorized},
		"read-only":      {opts: server.Options{ReadOnly: true}, status: http.StatusForbidden},
		"too long":       {opts: server.Options{MaxBodyBytes: 100}, status: http.StatusRequestEntityTooLarge},
	} {
		s := newSite(t, c.opts)
		equal(t, name, s.post(line, c.headers...).status, c.status)
		if runs, err := s.store.Runs(t.Context(), store.RunQuery{}); err != nil || len(runs) > 0 {
			t.Errorf("%s: stored %v, %v", name, runs, err)
		}
	}
}

func TestSourceWithoutIngestIsReadOnly(t *testing.T) {
	srv := httptest.NewServer(server.New(struct{ server.Source }{newStore(t)}, server.Options{}))
	defer srv.Close()
	s := &site{t: t, url: srv.URL}
	equal(t, "POST", s.post(summaryLine("a", "s", 1, 1)).status, http.StatusForbidden)
	equal(t, "status", decoded[api.Status](s.get("/api/status"), http.StatusOK).ReadOnly, true)
}

func TestBodyOfUnknownLengthIsCut(t *testing.T) {
	body := summaryLine("a", "s", 2, 1) + strings.Repeat("\n", 10_000) + summaryLine("b", "s", 1, 1)
	for encoding, body := range map[string]string{"identity": body, "gzip": zipped(body)} {
		s := newSite(t, server.Options{MaxBodyBytes: 5000})
		chunked := io.MultiReader(strings.NewReader(body))
		got := decoded[api.Failure](s.do(http.MethodPost, "/api/events", chunked, "Content-Type", "application/json", "Content-Encoding", encoding), http.StatusRequestEntityTooLarge)
		equal(t, encoding+": committed", got.Committed.Stored, 1)
		equal(t, encoding+": stored", s.runIDs(""), "a")
	}
}

// serve runs [server.Serve] on loopback. stop begins its shutdown.
func serve(t *testing.T, opts server.Options) (s *site, stop func(), ended <-chan error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s = &site{t, "http://" + listener.Addr().String(), newStore(t)}
	ctx, stop := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- server.Serve(ctx, listener, s.store, opts) }()
	return s, stop, result
}

func (s *site) dial() (net.Conn, error) { return net.Dial("tcp", strings.TrimPrefix(s.url, "http://")) }

// begin opens a connection, and sends the start of a request.
func (s *site) begin(text string) net.Conn {
	conn, err := s.dial()
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, text)
	return conn
}

func postHead(length int) string {
	return fmt.Sprintf("POST /api/events HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", length)
}

func statusOn(t *testing.T, conn net.Conn) int {
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

func TestSlowClientsAreDropped(t *testing.T) {
	s, _, _ := serve(t, server.Options{ClientTimeout: 600 * time.Millisecond})
	silent := s.begin("GET /api/usage HTTP/1.1\r\n")
	dripping := s.begin(postHead(1<<20) + summaryLine("a", "s", 1, 1))
	go func() {
		for err := error(nil); err == nil; time.Sleep(50 * time.Millisecond) {
			_, err = io.WriteString(dripping, "\n")
		}
	}()
	equal(t, "a body that drips", statusOn(t, dripping), http.StatusRequestTimeout)
	equal(t, "what it had sent", s.runIDs(""), "a")
	if _, err := io.ReadAll(silent); err != nil {
		t.Errorf("headers that never end: %v, want the connection closed", err)
	}
}

func TestShutdownFinishesWrites(t *testing.T) {
	s, stop, ended := serve(t, server.Options{})
	a, b := summaryLine("a", "s", 2, 1), summaryLine("b", "s", 1, 1)
	conn := s.begin(postHead(len(a+b)) + a)
	for s.runIDs("") == "" {
		time.Sleep(5 * time.Millisecond)
	}
	stop()
	for probe, err := s.dial(); err == nil; probe, err = s.dial() {
		_ = probe.Close()
	}
	select {
	case err := <-ended:
		t.Fatalf("Serve returned %v in the middle of a write", err)
	default:
	}
	_, _ = io.WriteString(conn, b)
	equal(t, "status", statusOn(t, conn), http.StatusOK)
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	if _, err := s.store.UsageSummary(t.Context(), "b"); err != nil {
		t.Error(err)
	}
}
