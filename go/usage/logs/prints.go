package logs

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"iter"
	"slices"

	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

// fingerprint stands for a call or tool call wherever it is copied to. Stores
// hold fingerprints, so the way they are made must never change.
type fingerprint uint64

func fingerprintOf(parts ...string) fingerprint {
	hash := fnv.New64a()
	for _, part := range parts {
		_, _ = hash.Write([]byte(part)) // never fails
		_, _ = hash.Write([]byte{0})
	}
	return fingerprint(hash.Sum64())
}

// printsVersion starts a stored list of fingerprints, which then has 8 bytes
// for each. Unlike a bookmark, a list cannot be made again once its logs are
// gone, so every later release must go on reading this version.
const printsVersion = 1

var errNewerPrints = errors.New("a newer release has imported into this store; upgrade runtally")

// loadPrints reads the stored lists. Runs that came in another store's export
// have none, so recall enters theirs from their rows.
func (l *ledger) loadPrints(ctx context.Context, recall func(*ledger, *store.Run)) (err error) {
	if l.prints, err = l.db.Marks(ctx, l.scope("prints")); err != nil {
		return err
	}
	for _, packed := range l.prints {
		if len(packed)%8 != 1 || packed[0] != printsVersion {
			return errNewerPrints
		}
	}
	ids, err := l.db.RunIDsOf(ctx, spec.Label(l.source))
	if err != nil {
		return err
	}
	// Recalling one part of a run may start the list of another.
	for _, id := range slices.DeleteFunc(ids, l.knows) {
		run, err := l.db.Run(ctx, id)
		if errors.Is(err, store.ErrNotFound) { // deleted meanwhile
			continue
		} else if err != nil {
			return err
		}
		l.addPrints(id)
		recall(l, run)
	}
	return nil
}

// knows reports whether a run was ever imported.
func (l *ledger) knows(id spec.ID) bool { return l.prints[string(id)] != nil }

// addPrints also starts a list with none.
func (l *ledger) addPrints(id spec.ID, prints ...fingerprint) {
	packed := l.prints[string(id)]
	if packed == nil {
		packed = []byte{printsVersion}
	}
	for _, p := range prints {
		packed = binary.LittleEndian.AppendUint64(packed, uint64(p))
	}
	l.prints[string(id)], l.changedPrints[string(id)] = packed, true
}

func (l *ledger) printsOf(id spec.ID) iter.Seq[fingerprint] {
	return func(yield func(fingerprint) bool) {
		packed := l.prints[string(id)]
		for i := 1; i < len(packed) && yield(fingerprint(binary.LittleEndian.Uint64(packed[i:]))); i += 8 {
		}
	}
}
