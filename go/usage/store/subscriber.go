package store

import (
	"context"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage"
)

var _ usage.LosslessSubscriber = (*Store)(nil)

// Receive stores a recorder's events in one transaction. Pass the store to
// [usage.WithSubscriber], and close the recorder before the store.
func (s *Store) Receive(ctx context.Context, deliveries []usage.Delivery) error {
	events := make([]event.Event, 0, len(deliveries))
	for _, d := range deliveries {
		// The recorder offers a failed batch again, so one event that can
		// never be stored would hold up all that follow it. The size of a
		// summary is no obstacle: the store keeps it as rows.
		if err := check(d.Event); err == nil || isTooLarge(err) {
			events = append(events, d.Event)
		}
	}
	_, err := s.writeChecked(ctx, Batch{Events: events}, Options{})
	return err
}

// Lossless tells the recorder to queue and retry events rather than drop them.
func (*Store) Lossless() {}
