// Command chat is a chat page with a usage footer under each response. The
// footers are restored from the store after a reload.
//
//	go run ./examples/chat
//
// It needs no key: its "model" repeats the question, with sample token counts.
package main

import (
	"context"
	"embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/runtally/runtally/go/usage"
	"github.com/runtally/runtally/go/usage/price/bundled"
	"github.com/runtally/runtally/go/usage/provider"
	"github.com/runtally/runtally/go/usage/server"
	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

//go:embed index.html chat.js chat.css
var page embed.FS

func main() {
	port := flag.String("port", "8766", "listen on this port of 127.0.0.1")
	path := flag.String("db", filepath.Join(os.TempDir(), "runtally-chat.sqlite"), "keep usage in this file")
	flag.Parse()
	if err := run(*port, *path); err != nil {
		log.Fatal(err)
	}
}

func run(port, path string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	db, err := store.Create(ctx, path)
	if err != nil {
		return err
	}
	defer db.Close()
	recorder := usage.NewRecorder(usage.WithPrices(bundled.Table()), usage.WithSubscriber(db))
	defer recorder.Close()

	mux := http.NewServeMux()
	mux.Handle("/", http.FileServerFS(page))
	mux.Handle("POST /messages", http.NewCrossOriginProtection().Handler(answerer{recorder}))
	// The API, the dashboard and the footer's script.
	mux.Handle("/usage/", http.StripPrefix("/usage", server.New(db, server.Options{Prices: bundled.Table(), ReadOnly: true, Sample: true})))

	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		return err
	}
	fmt.Printf("Chat at http://%s/\n", listener.Addr())
	srv := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second}
	go func() { _ = srv.Serve(listener) }() // ends with Shutdown
	<-ctx.Done()
	return srv.Shutdown(context.Background())
}

type answerer struct{ recorder *usage.Recorder }

// ServeHTTP runs the agent once, and sends its response with the run's summary.
func (a answerer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var question struct{ Session, Text string }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(&question); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, run := a.recorder.Start(r.Context(), usage.Agent("chat"), usage.Session(question.Session))
	text := echo(ctx, question.Text)
	summary := run.Finish(nil)
	// With the summary stored before the page hears of it, even an instant reload finds it.
	if err := a.recorder.Flush(r.Context()); err != nil {
		log.Print(err)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct { // fails only if the page has gone
		Text    string                `json:"text"`
		Summary *spec.RunUsageSummary `json:"summary"`
	}{text, summary})
}

// echo stands in for a model. Asked to be quiet, it reports no tokens, as some providers do.
func echo(ctx context.Context, question string) string {
	_, call := usage.StartCall(ctx, "openai", "gpt-5")
	defer call.Finish(nil)
	time.Sleep(200 * time.Millisecond)
	answer := "You said: " + question
	if !strings.Contains(strings.ToLower(question), "quiet") {
		call.Report(provider.Usage{Tokens: spec.Tokens{
			InputTokens: new(int64(300 + len(question)/4)), OutputTokens: new(int64(len(answer) / 4)), CacheReadTokens: new(int64(1024)),
		}})
	}
	return answer
}
