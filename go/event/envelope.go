package event

import (
	"bytes"
	"math"
)

const (
	typeSlot = iota
	versionSlot
	minReaderSlot
)

var envelopeKeys = [...]string{typeSlot: "type", versionSlot: "schema_version", minReaderSlot: "min_reader_version"}

// envelope holds the JSON of each envelope key, nil if it is absent.
type envelope [len(envelopeKeys)][]byte

func envelopeSlot(name []byte) int {
	for slot, key := range envelopeKeys {
		if key == string(name) {
			return slot
		}
	}
	return -1
}

// guessEnvelope finds the type and version by their text alone, which lets the
// usual payload be read in one pass wherever they stand. The guess can be wrong,
// so it counts only if that pass finds the same.
func guessEnvelope(data []byte) (env envelope) {
	env[typeSlot] = guessValue(after(data, `"t`, `ype"`))
	env[versionSlot] = guessValue(after(data, `"schema_`, `version"`))
	return env
}

// after returns what follows the first head and tail in data. It searches for
// the tail, since a search is only quick if it starts with a rare byte.
func after(data []byte, head, tail string) []byte {
	for end := 0; ; {
		i := bytes.Index(data[end:], []byte(tail))
		if i < 0 {
			return nil
		}
		if end += i + len(tail); bytes.HasSuffix(data[:end-len(tail)], []byte(head)) {
			return data[end:]
		}
	}
}

func guessValue(text []byte) []byte {
	start := 0
	for start < len(text) && betweenTokens[text[start]] {
		start++
	}
	end := start
	for end < len(text) && text[end] != '}' && !betweenTokens[text[end]] {
		end++
	}
	if end == start {
		return nil
	}
	return text[start:end]
}

// readEnvelope checks the syntax and depth of the whole payload, and returns its envelope.
func readEnvelope(data []byte) (env envelope, refusal *Error) {
	s := newScanner(data)
	defer s.release()
	if s.peek() != '{' {
		refusal = &Error{Code: WrongType, Message: "expected an object"}
	}
	for slot := -1; ; {
		start := len(data) - len(s.ahead())
		depth := s.StackDepth()
		_, count := s.StackIndex(depth)
		if depth == 0 || s.peek() == '}' || s.peek() == ']' {
			if _, err := s.ReadToken(); err != nil {
				return env, syntaxError(err)
			}
		} else if err := skipValue(&s.Decoder, MaxDepth); err != nil {
			return env, err
		}
		switch raw := data[start:s.InputOffset()]; {
		case s.StackDepth() == 0:
			if err := s.end(); err != nil {
				return env, err
			}
			return env, refusal
		case depth == 0 || refusal != nil:
		case count%2 == 0:
			if slot = envelopeSlot(s.unquote(raw)); slot >= 0 && env[slot] != nil {
				refusal = envelopeError(slot, repeatedKey)
			}
		case slot >= 0:
			env[slot] = raw
		}
	}
}

func envelopeError(slot int, f fault) *Error {
	return &Error{Code: f.code, Path: "/" + envelopeKeys[slot], Message: f.message}
}

// version returns the integer in a slot that is present, cut to a range that any int holds.
func (env *envelope) version(slot int) (int, *Error) {
	if n, ok := smallInt(env[slot]); ok && n < math.MaxInt32 {
		return int(n), nil
	}
	x, ok := number(env[slot])
	if !ok || x != math.Trunc(x) {
		return 0, envelopeError(slot, expected(WrongType, "an integer"))
	}
	if slot == minReaderSlot && (x < 0 || x > MaxSafeInt) {
		return 0, envelopeError(slot, notInRange[int64](0, MaxSafeInt))
	}
	return int(max(math.MinInt32, min(x, math.MaxInt32))), nil
}
