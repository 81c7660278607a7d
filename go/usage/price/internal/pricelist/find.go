package pricelist

import (
	"strings"
	"sync"
)

// maxSeen bounds the memory that a stream of made-up model names can take.
const maxSeen = 4096

// memo remembers lookups, misses included: matching by pattern is slow.
type memo struct {
	mu    sync.RWMutex
	cards map[Model]*Card
}

// Find returns the model's card, or nil. It is safe for parallel use.
func (l *List) Find(m Model) *Card {
	l.seen.mu.RLock()
	card, ok := l.seen.cards[m]
	l.seen.mu.RUnlock()
	if ok {
		return card
	}
	card = l.index.find(m)

	l.seen.mu.Lock()
	defer l.seen.mu.Unlock()
	if l.seen.cards == nil || len(l.seen.cards) >= maxSeen {
		l.seen.cards = map[Model]*Card{}
	}
	// A decoded name may be a slice of a whole event, which the key would keep alive.
	l.seen.cards[Model{strings.Clone(m.Provider), strings.Clone(m.Name), strings.Clone(m.Connection)}] = card
	return card
}

// Chain is lists in order of precedence. price.Table is defined as a Chain so
// that package bundled can make one without a public constructor.
type Chain struct{ lists []*List }

// NewChain returns a chain of the lists.
func NewChain(lists ...*List) *Chain { return &Chain{lists} }

// Lists returns the chain's lists. A nil chain has none.
func (c *Chain) Lists() []*List {
	if c == nil {
		return nil
	}
	return c.lists
}
