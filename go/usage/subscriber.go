package usage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/runtally/runtally/go/event"
)

// A Subscriber receives a recorder's events.
//
// It has a goroutine and a queue of its own, so it may take its time. If it
// stalls with 65,536 events waiting, or falls a million behind, further ones are
// dropped for it until it catches up; so is a batch on which it fails or panics.
// Both are counted and reported.
type Subscriber interface {
	// Receive is given the events that queued up since its last call, in order,
	// and at most 1,024 of them. It must not change them, or keep the slice.
	// ctx ends when [Recorder.Close] stops waiting.
	Receive(ctx context.Context, batch []Delivery) error
}

// A LosslessSubscriber has no events dropped; the store is one. Its queue
// has no bound, and a batch on which it fails is offered again until it
// succeeds, so receiving an event twice must do no harm.
type LosslessSubscriber interface {
	Subscriber
	// Lossless is a marker. It is never called.
	Lossless()
}

// A Delivery is an event on its way to subscribers.
type Delivery struct {
	// Event is a *spec.LLMCall, *spec.ToolCall, *spec.ModelRetry or *spec.RunUsageSummary.
	Event event.Event
	// RunContext is the context in which the event's run started. It is here
	// for its values, such as the host's tracing span, and may have ended.
	RunContext context.Context
}

// SubscriberFunc is a [Subscriber] that takes one event at a time.
type SubscriberFunc func(event.Event)

// Receive calls f for each event. A panic costs only the event that caused it.
func (f SubscriberFunc) Receive(ctx context.Context, batch []Delivery) error {
	return f.receive(ctx, batch, new(atomic.Int64))
}

// receive counts each event in handled, so that a slow f shows its progress.
func (f SubscriberFunc) receive(ctx context.Context, batch []Delivery, handled *atomic.Int64) error {
	var failure partialFailure
	for _, d := range batch {
		if err := ctx.Err(); err != nil {
			return err
		}
		failure.add(protect(func() error { f(d.Event); return nil }))
		handled.Add(1)
	}
	return failure.orNil()
}

// JSONLines returns a [Subscriber] that writes each event to w as a line of
// JSON, which `runtally ingest` reads. Each Write holds whole lines, so several
// processes can append to one file.
func JSONLines(w io.Writer) Subscriber { return &jsonLines{w: w} }

type jsonLines struct {
	w    io.Writer
	buf  []byte
	torn bool // a failed write left half a line
}

func (j *jsonLines) Receive(_ context.Context, batch []Delivery) error {
	var failure partialFailure
	j.buf = j.buf[:0]
	if j.torn {
		j.buf = append(j.buf, '\n')
	}
	for _, d := range batch {
		longer, err := event.Append(j.buf, d.Event)
		if failure.add(err); err == nil {
			longer = append(longer, '\n')
			j.buf = longer
		}
	}
	n, err := j.w.Write(j.buf)
	if n > 0 {
		j.torn = j.buf[n-1] != '\n'
	}
	if err != nil {
		return err
	}
	return failure.orNil()
}

// A SubscriberError says that a subscriber is failing, or has lost events.
type SubscriberError struct {
	Subscriber Subscriber
	// Dropped counts the events that it has lost so far.
	Dropped int64
	// Err is the latest cause: its own error, its panic, [ErrStalled] or [ErrClosed].
	Err error
}

func (e *SubscriberError) Error() string {
	if e.Dropped == 0 {
		return fmt.Sprintf("usage: subscriber %T is failing, and its events are waiting: %v", e.Subscriber, e.Err)
	}
	return fmt.Sprintf("usage: subscriber %T has lost %s: %v", e.Subscriber, plural(e.Dropped, "event", "events"), e.Err)
}

// Unwrap returns the cause.
func (e *SubscriberError) Unwrap() error { return e.Err }

// The causes of a [SubscriberError] that are not the subscriber's own.
var (
	ErrStalled = errors.New("it is not keeping up")
	ErrClosed  = errors.New("the recorder was already closed")
)

// A partialFailure is an error that cost only some events of a batch.
type partialFailure struct {
	error
	events int
}

func (f *partialFailure) add(err error) {
	if err != nil {
		f.error = err
		f.events++
	}
}

func (f *partialFailure) Unwrap() error { return f.error }

func (f *partialFailure) orNil() error {
	if f.error == nil {
		return nil
	}
	return f
}

type panicError struct{ value any }

func (p panicError) Error() string { return fmt.Sprint("panic: ", p.value) }

// protect turns a panic in the host's code into an error.
func protect(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicError{value}
		}
	}()
	return f()
}
