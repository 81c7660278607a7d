package server

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage/server/api"
	"github.com/runtally/runtally/go/usage/store"
)

const maxRefusals = 1000

// eventTypes holds no type that a form on another site can send unasked.
var eventTypes = []string{"application/x-ndjson", "application/json", "application/jsonl"}

// events stores the good events of a body, and answers after the last commit.
func (h *handler) events(w http.ResponseWriter, r *http.Request) {
	body, err := h.openBody(w, r)
	if err != nil {
		h.fail(w, r, err)
		return
	}
	h.writes.Add(1)
	defer h.writes.Add(-1)
	refusals := []api.Refusal{}
	// What has arrived is stored even if the client leaves.
	stored, err := h.ingester.Ingest(context.WithoutCancel(r.Context()), body, store.IngestOptions{
		Options:   store.Options{Prices: h.Prices},
		ReadNewer: h.ReadNewer,
		Refused: func(line int, err *event.Error) {
			if len(refusals) < maxRefusals {
				refusals = append(refusals, api.Refusal{Line: line, Code: err.Code, Path: err.Path, Message: err.Message})
			}
		},
	})
	result := api.IngestResult{
		Stored: stored.Stored, Unchanged: stored.Unchanged, Skipped: stored.Skipped, Migrated: stored.Migrated,
		Filled: stored.Filled, FilledFrom: orEmpty(stored.FilledFrom), Refused: stored.Refused, Refusals: refusals,
	}
	switch {
	case err != nil:
		h.failAfter(w, r, err, &result)
	case result.Refused > 0: // a sender that looks only at the status must not miss it
		h.respond(w, r, http.StatusUnprocessableEntity, result)
	default:
		h.respond(w, r, http.StatusOK, result)
	}
}

// openBody checks a POST, and returns its body, bounded in size and in time.
func (h *handler) openBody(w http.ResponseWriter, r *http.Request) (io.Reader, error) {
	if h.ingester == nil {
		return nil, problemf(api.Forbidden, "this server is read-only")
	}
	if _, err := parseRequest(r); err != nil {
		return nil, err
	}
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); !slices.Contains(eventTypes, mediaType) {
		return nil, problemf(api.UnsupportedMedia, "Content-Type must be application/x-ndjson or application/json")
	}
	if r.ContentLength > h.MaxBodyBytes {
		return nil, bodyProblem(&http.MaxBytesError{Limit: h.MaxBodyBytes})
	}
	var body io.Reader = &patientReader{http.MaxBytesReader(w, r.Body, h.MaxBodyBytes), http.NewResponseController(w), h.ClientTimeout}
	switch strings.ToLower(r.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, bodyProblem(err)
		}
		body = http.MaxBytesReader(w, unzipped, h.MaxBodyBytes)
	default:
		return nil, problemf(api.UnsupportedMedia, "Content-Encoding must be gzip, or absent")
	}
	return blamingReader{body}, nil
}

// patientReader waits for a client only so long in all. The time between
// reads, when the store is busy, is not the client's fault and does not count.
type patientReader struct {
	body       io.Reader
	connection *http.ResponseController
	patience   time.Duration
}

func (p *patientReader) Read(data []byte) (int, error) {
	start := time.Now()
	_ = p.connection.SetReadDeadline(start.Add(p.patience)) // see limitWriting
	n, err := p.body.Read(data)
	p.patience -= time.Since(start)
	return n, err
}

// blamingReader tells a body's errors apart from the store's.
type blamingReader struct{ body io.Reader }

func (b blamingReader) Read(data []byte) (int, error) {
	n, err := b.body.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		err = bodyProblem(err)
	}
	return n, err
}

func bodyProblem(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problemf(api.TooLarge, "the body is over %d bytes; send it in parts", tooLarge.Limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return problemf(api.TooSlow, "the body came too slowly; send it in parts")
	}
	return problemf(api.BadBody, "the body cannot be read: %v", err)
}
