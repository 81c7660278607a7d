package store

import (
	"fmt"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/spec"
)

// record is one account of a call. It is never changed once a call holds it,
// so comparing pointers tells what must be written.
type record struct {
	spec.LLMCall
	// filled is true if the cost was worked out just now, from the writer's prices.
	filled bool
}

func newRecord(call spec.LLMCall) *record {
	call.StartedAt = asStored(call.StartedAt)
	return &record{LLMCall: call}
}

// records holds the two accounts that a call can have. They are one pointer
// when they agree, as they do for a call that the SDK recorded.
type records struct {
	// listed is from the run's summary, where the call is at position.
	listed   *record
	position int64
	live     *record
}

// counted returns the record that reports use: the summary's wins.
func (r *records) counted() *record {
	if r.listed != nil {
		return r.listed
	}
	return r.live
}

// update replaces each record by what change makes of it.
func (r *records) update(change func(*record) *record) {
	shared := r.listed == r.live
	if r.listed != nil {
		r.listed = change(r.listed)
	}
	if shared {
		r.live = r.listed
	} else if r.live != nil {
		r.live = change(r.live)
	}
}

// call is one attempt of a run that is being changed.
type call struct {
	records
	before   records
	revision int64
}

// newCall unpacks a stored row, which is nil for a new call.
func newCall(stored *spec.StoredCall) (*call, error) {
	c := new(call)
	if stored == nil {
		return c, nil
	}
	rec := &record{LLMCall: stored.LLMCall}
	if stored.Position != nil {
		c.listed, c.position = rec, *stored.Position
	}
	live, err := liveEvent(stored)
	switch {
	case err != nil:
		return nil, err
	case live == &stored.LLMCall:
		c.live = rec
	case live != nil:
		c.live = &record{LLMCall: *live}
	}
	c.before, c.revision = c.records, stored.Revision
	return c, nil
}

// fillRow is the inverse of newCall.
func (c *call) fillRow(row *spec.StoredCall) error {
	*row = spec.StoredCall{LLMCall: c.counted().LLMCall, SeenLive: c.live != nil, Revision: c.revision}
	if c.listed == nil {
		return nil
	}
	row.Position = &c.position
	if c.live == nil || c.live == c.listed {
		return nil
	}
	text, err := event.Append(nil, &c.live.LLMCall)
	row.LiveEvent = new(string(text))
	return err
}

// liveEvent returns the call as it came on its own, or nil if it never did.
func liveEvent(stored *spec.StoredCall) (*spec.LLMCall, error) {
	switch {
	case !stored.SeenLive:
		return nil, nil
	case stored.LiveEvent == nil:
		return &stored.LLMCall, nil
	}
	ev, err := spec.Events.Decode([]byte(*stored.LiveEvent))
	live, ok := ev.(*spec.LLMCall)
	if !ok {
		return nil, fmt.Errorf("llm_calls.live_event of run %s is damaged: %w", stored.RunID, err)
	}
	return live, nil
}
