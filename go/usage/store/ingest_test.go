package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage/store"
)

func TestIngestKeepsGoodEventsAndNamesBadOnes(t *testing.T) {
	good := string(jsonLines(toolOf("r", "t")))
	input := good + "{\"type\":\"prompt\"}\n\n" + strings.Replace(good, `"status"`, `"output":"secret","status"`, 1) +
		strings.Replace(good, "2026-12-30T12:00:00Z", "9999-12-31T23:00:00-05:00", 1) + good + string(jsonLines(liveOf("r", callOf("a", 5))))
	prices := priceList("2026-01-01", 1, "small")
	var refusals []string
	result := must(newStore(t).Ingest(t.Context(), strings.NewReader(input), store.IngestOptions{
		Options: store.Options{Prices: prices},
		Refused: func(line int, err *event.Error) { refusals = append(refusals, fmt.Sprint(line, " ", err.Code)) },
	}))
	wantSame(t, "refusals", refusals, []string{"2 unknown_type", "4 unknown_field", "5 out_of_range"})
	wantSame(t, "result", result, store.Result{Stored: 2, Unchanged: 1, Refused: 3, Filled: 1, FilledFrom: prices.Snapshots()})
}

func TestIngestKeepsWhatCameBeforeAReadError(t *testing.T) {
	s, broken := newStore(t), errors.New("broken pipe")
	input := io.MultiReader(bytes.NewReader(jsonLines(numberedRuns("run", 3)...)), iotest.ErrReader(broken))
	result, err := s.Ingest(t.Context(), input, store.IngestOptions{})
	if !errors.Is(err, broken) || result.Stored != 3 || sums(t, s).CallCount != 6 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestIngestCommitsASlowStreamAsItComes(t *testing.T) {
	s := newStore(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	input, feed := io.Pipe()
	commits, done := make(chan int), make(chan error)
	go func() {
		_, err := s.Ingest(ctx, input, store.IngestOptions{Progress: func(r store.Result) { commits <- r.Stored }})
		done <- err
	}()
	for i, ev := range numberedRuns("run", 3) {
		must(feed.Write(jsonLines(ev)))
		wantSame(t, "acknowledged and visible", []any{<-commits, sums(t, s).CallCount}, []int{i + 1, 2 * (i + 1)})
		write(t, s, store.Options{}, toolOf("another-writer", "t"))
	}
	cancel()
	succeed(t, feed.CloseWithError(context.Canceled))
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// readerFunc is an io.Reader.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAnInterruptedIngestStoresWhatItHasRead(t *testing.T) {
	s := newStore(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// Nothing can be written until the input has been read, and interrupted.
	lock := must(s.DB().Conn(ctx))
	defer lock.Close()
	must(lock.ExecContext(ctx, "BEGIN IMMEDIATE"))
	input := io.MultiReader(bytes.NewReader(jsonLines(numberedRuns("run", 50)...)), readerFunc(func([]byte) (int, error) {
		cancel()
		must(lock.ExecContext(t.Context(), "ROLLBACK"))
		return 0, ctx.Err()
	}))
	result, err := s.Ingest(ctx, input, store.IngestOptions{})
	if !errors.Is(err, context.Canceled) || result.Stored != 50 || sums(t, s).CallCount != 100 {
		t.Errorf("got %+v, %v", result, err)
	}
}
