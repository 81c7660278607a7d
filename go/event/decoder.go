package event

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Decoder reads and validates JSON in one pass. It keeps the first fault, and
// objects and lists end at once after it, so generated code checks no errors.
type Decoder struct {
	cursor

	header      header   // for the next object
	envelope    envelope // as the payload has it
	dropUnknown bool
	dropped     []int // the offset after each key that was dropped

	hints [256]uint8 // where a key was last found, by a hash of it

	// Small values share blocks of memory, which saves an allocation for each.
	text strings.Builder
	ints block[int64]
}

var decoders = sync.Pool{New: func() any { return new(Decoder) }}

// decodeWith runs read on data, which must hold one value and no more.
func decodeWith(data []byte, read func(*Decoder)) *Error {
	d := decoders.Get().(*Decoder)
	d.data, d.pos, d.depth = data, 0, 0
	read(d)
	if d.peek(); d.pos < len(data) {
		d.broken()
	}
	err := d.err
	if d.scanner.data != nil {
		d.scanner.start(nil)
	}
	d.data, d.err, d.header, d.dropUnknown, d.dropped = nil, nil, header{}, false, nil
	decoders.Put(d)
	return err
}

// path finds where the decoder stands by reading up to there again, so it costs nothing until a fault.
func (d *Decoder) path() string { return pointersAt(d.data, d.pos)[0] }

// fail records a fault in the value that was read last.
func (d *Decoder) fail(f fault) {
	if f.code != "" && d.err == nil {
		d.err = &Error{Code: f.code, Path: d.path(), Message: f.message}
	}
}

// failAt records a fault in one key of the object that was read last.
func (d *Decoder) failAt(key string, f fault) {
	if d.err == nil {
		d.fail(f)
		d.err.Path = child(d.err.Path, key)
	}
}

// Null reads a null, if one comes next.
func (d *Decoder) Null() bool {
	if d.peek() != 'n' {
		return false
	}
	d.value()
	return true
}

// Check calls the Check method of the value that was read last, if that was valid.
func (d *Decoder) Check(check func() error) {
	if d.err == nil {
		if err := check(); err != nil {
			d.err = asError(err, d.path())
		}
	}
}

// Bool reads a boolean.
func (d *Decoder) Bool() bool {
	first := d.value()[0]
	if first != 't' && first != 'f' {
		d.fail(expected(WrongType, "a boolean"))
	}
	return first == 't'
}

// Always reads a boolean that has only one valid value.
func (d *Decoder) Always(want bool) bool {
	if d.Bool() != want {
		d.fail(expected(BadValue, "%t", want))
	}
	return want
}

// Int reads an integer from lo to hi, which are safe integers.
func (d *Decoder) Int(lo, hi int64) int64 { return d.integer(d.value(), lo, hi) }

func (d *Decoder) integer(raw []byte, lo, hi int64) int64 {
	n, ok := smallInt(raw)
	if !ok {
		n = int64(max(-2*MaxSafeInt, min(d.wholeNumber(raw), 2*MaxSafeInt)))
	}
	if n < lo || n > hi {
		d.fail(notInRange(lo, hi))
	}
	return n
}

// smallInt reads digits too few to overflow.
func smallInt(raw []byte) (n int64, ok bool) {
	for _, c := range raw {
		if c -= '0'; c > 9 {
			return 0, false
		}
		n = n*10 + int64(c)
	}
	return n, len(raw) <= 18
}

// wholeNumber reads as JavaScript does, to which 1.0 and 1e3 are integers.
func (d *Decoder) wholeNumber(raw []byte) float64 {
	x, ok := number(raw)
	if !ok || x != math.Trunc(x) {
		d.fail(expected(WrongType, "an integer"))
	}
	return x
}

// number returns a JSON number, infinite if it is too large.
func number(raw []byte) (x float64, ok bool) {
	if ok = raw[0] == '-' || isDigit(raw[0]); ok {
		x, _ = strconv.ParseFloat(string(raw), 64)
	}
	return x, ok
}

// NullInt reads null, or an integer from lo to hi.
func (d *Decoder) NullInt(lo, hi int64) *int64 {
	raw := d.value()
	if raw[0] == 'n' {
		return nil
	}
	return d.ints.hold(d.integer(raw, lo, hi))
}

// block hands out pointers into one allocation.
type block[T any] struct{ values []T }

func (b *block[T]) hold(v T) *T {
	if len(b.values) == cap(b.values) {
		b.values = make([]T, 0, 32)
	}
	b.values = append(b.values, v)
	return &b.values[len(b.values)-1]
}

// IntAmong reads a member of an integer enum.
func (d *Decoder) IntAmong(values ...float64) int64 {
	x := d.wholeNumber(d.value())
	d.fail(checkAmong(x, values))
	return int64(x)
}

// Float reads a number.
func (d *Decoder) Float(rule *FloatRule) float64 {
	x, ok := number(d.value())
	if !ok {
		d.fail(expected(WrongType, "a number"))
	}
	d.fail(rule.check(x))
	return x
}

// stringBytes reads a string, good until the next read.
func (d *Decoder) stringBytes() []byte {
	raw := d.value()
	if raw[0] != '"' {
		d.fail(expected(WrongType, "a string"))
		return nil
	}
	return d.unquote(raw)
}

// String reads a string, or the key of a map.
func (d *Decoder) String(rule *StringRule) string {
	text := d.stringBytes()
	if rule != nil {
		for _, member := range rule.Enum {
			if member == string(text) {
				return member
			}
		}
	}
	s := d.keep(text)
	if !rule.takesAsIs(s) {
		d.fail(rule.check(s))
	}
	return s
}

// keep copies text. A string that outlives its event holds on to one block at most.
func (d *Decoder) keep(text []byte) string {
	const size = 512
	if len(text) > size/4 {
		return string(text)
	}
	if d.text.Cap()-d.text.Len() < len(text) {
		d.text.Reset()
		d.text.Grow(size)
	}
	start := d.text.Len()
	d.text.Write(text)
	return d.text.String()[start:]
}

// DecodeDecimal reads an integer from lo to hi that is written as a string.
func DecodeDecimal[T Integer](d *Decoder, rule *StringRule, lo, hi T) T {
	s := d.String(rule)
	digits := strings.TrimPrefix(s, "-")
	if digits == "" || digits[0] == '0' && s != "0" || strings.Trim(digits, "0123456789") != "" {
		d.fail(expected(BadValue, "an integer in decimal digits"))
		return 0
	}
	magnitude, err := strconv.ParseUint(digits, 10, 64)
	n := T(magnitude)
	if digits != s {
		n = -n
	}
	// An integer that wrapped round reads back as another.
	if err != nil || n < lo || n > hi || string(appendDecimal(make([]byte, 0, 24), n)) != s {
		f := notInRange(lo, hi)
		if bytes.HasPrefix(bytes.TrimLeft(d.data[d.pos:], whiteSpace), []byte(":")) {
			f.code = BadValue // it is a map's key
		}
		d.fail(f)
	}
	return n
}

// Time reads an RFC 3339 time.
func (d *Decoder) Time() time.Time {
	t, ok := parseTime(d.stringBytes())
	if !ok {
		d.fail(expected(BadValue, "%s", DateTime.description))
	}
	return t
}

// Bytes reads base64.
func (d *Decoder) Bytes() []byte {
	text := d.stringBytes()
	data, err := base64.StdEncoding.AppendDecode([]byte{}, text)
	// Package base64 skips line breaks, which shows in the length.
	if err != nil || base64.StdEncoding.EncodedLen(len(data)) != len(text) {
		d.fail(expected(BadValue, "base64"))
	}
	return data
}

// Text reads a string into v. The error of v is left out, as it may quote the string.
func (d *Decoder) Text(v encoding.TextUnmarshaler, rule *StringRule) {
	if s := d.String(rule); d.err == nil && v.UnmarshalText([]byte(s)) != nil {
		d.fail(badText(v))
	}
}

func badText(v any) fault {
	f := expected(BadValue, "a valid %T", v)
	f.message = strings.Replace(f.message, "*", "", 1)
	return f
}

// Raw reads any value, and returns a copy of its text.
func (d *Decoder) Raw() []byte {
	raw := d.value()
	if d.err == nil {
		d.err = checkAny(raw, d.depth, d.path)
	}
	return append([]byte(nil), raw...)
}

// Any reads any value, as encoding/json would.
func (d *Decoder) Any() (v any) {
	if raw := d.Raw(); d.err == nil && json.Unmarshal(raw, &v) != nil {
		d.fail(expected(OutOfRange, "numbers that fit a float64"))
	}
	return v
}
