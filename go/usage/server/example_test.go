package server_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/runtally/runtally/go/usage/server"
	"github.com/runtally/runtally/go/usage/store"
)

// A host mounts the dashboard and the API under a prefix of its own.
func ExampleNew() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	db, err := store.Create(context.Background(), filepath.Join(dir, "usage.sqlite"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	mux := http.NewServeMux()
	mux.Handle("/usage/", http.StripPrefix("/usage", server.New(db, server.Options{ReadOnly: true})))

	w := httptest.NewRecorder()
	mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost/usage/api/usage?since=1d&until=2026-12-31&tz=UTC", nil))
	fmt.Print(w.Body)
	// Output: {"by":"agent","since":"2026-12-30T00:00:00Z","until":"2026-12-31T00:00:00Z","rows":[]}
}
