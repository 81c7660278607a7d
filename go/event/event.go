// Package event is the small runtime under generated code.
//
// Programs use a spec's [Registry] to read events, [Marshal] or [Append] to
// write them, and [Error] to learn why one was refused. [Decoder], [Encoder]
// and the functions that take them are there for generated code to call.
package event

import "bytes"

// The limits on one event. Past either, it is refused with [TooLarge].
const (
	MaxBytes = 16 << 20
	MaxDepth = 64 // objects and arrays inside each other, the event included
)

// MaxSafeInt is the largest integer that JavaScript holds exactly.
const MaxSafeInt = 1<<53 - 1

// Event is a pointer to one version of one event type, such as *spec.OrderPlaced.
type Event interface {
	EventDescriptor() *Descriptor
}

// Descriptor describes one version of an event type. Generated code declares
// one for each; do not change it.
type Descriptor struct {
	Type    string
	Version int
	// MinReader, if set, is the oldest version whose readers may read this one
	// by dropping the keys that they do not know.
	MinReader *int
	Body      Body
	// Next makes the next version from this one. It is nil for the current version.
	Next func(Event) (Event, error)
}

// Body reads and writes the fields of an event. [BodyOf] makes one.
type Body struct {
	decode func(*Decoder) Event
	encode func(*Encoder, Event)
}

// pointerTo is an Event that points to a T.
type pointerTo[T any] interface {
	*T
	Event
}

// BodyOf joins the generated functions of an event's struct.
func BodyOf[T any, P pointerTo[T]](decode func(*Decoder, *T), encode func(*Encoder, *T)) Body {
	return Body{
		decode: func(d *Decoder) Event {
			v := new(T)
			decode(d, v)
			return P(v)
		},
		encode: func(e *Encoder, ev Event) {
			if v, _ := ev.(P); v != nil {
				encode(e, v)
			} else {
				e.err = errNoEvent()
			}
		},
	}
}

func errNoEvent() *Error { return &Error{Code: WrongType, Message: "expected a pointer to an event"} }

// Append validates ev and appends its JSON, envelope first, on one line. If ev
// is invalid, it returns dst as it was, and an [*Error].
func Append(dst []byte, ev Event) ([]byte, error) {
	err := encodeEvent(ev, func(json []byte) { dst = append(dst, json...) })
	return dst, err.orNil()
}

// Marshal validates ev and returns its JSON. It gives what json.Marshal gives, faster.
func Marshal(ev Event) (data []byte, err error) {
	err = encodeEvent(ev, func(json []byte) { data = bytes.Clone(json) }).orNil()
	return data, err
}

// Validate returns an [*Error] if ev breaks a rule of its spec.
func Validate(ev Event) error { return validate(ev).orNil() }

func validate(ev Event) *Error { return encodeEvent(ev, func([]byte) {}) }

func encodeEvent(ev Event, use func(json []byte)) *Error {
	if ev == nil {
		return errNoEvent()
	}
	return encodeWith(func(e *Encoder) {
		e.envelope = ev.EventDescriptor()
		e.envelope.Body.encode(e, ev)
	}, use)
}

// Codec reads and writes a value that is not an event, such as a JSON column.
type Codec[T any] struct {
	Decode func(*Decoder, *T)
	Encode func(*Encoder, *T)
}

// Marshal validates v and returns its JSON.
func (c Codec[T]) Marshal(v *T) (data []byte, err error) {
	err = encodeWith(func(e *Encoder) { c.Encode(e, v) }, func(json []byte) { data = bytes.Clone(json) }).orNil()
	return data, err
}

// Unmarshal validates data and replaces *v with its value.
func (c Codec[T]) Unmarshal(data []byte, v *T) error {
	*v = *new(T)
	return decodeWith(data, func(d *Decoder) { c.Decode(d, v) }).orNil()
}
