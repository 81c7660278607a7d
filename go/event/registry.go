package event

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Registry reads the events of one spec. Generated code declares it as Events.
// It is safe for parallel use.
type Registry struct {
	versions map[string][]*Descriptor // oldest first, with no gap
}

// NewRegistry returns a registry of the given versions, each type's oldest first.
func NewRegistry(versions ...*Descriptor) *Registry {
	r := &Registry{map[string][]*Descriptor{}}
	for _, v := range versions {
		r.versions[v.Type] = append(r.versions[v.Type], v)
	}
	return r
}

// Record is the verdict on one payload.
type Record struct {
	// Event is the payload at its type's current version, or nil if Err is set.
	Event Event
	Err   *Error

	// Type is the payload's type, or empty if that is not one of the spec's.
	Type string
	// Version is the version that was sent, or nil if that could not be read.
	Version *int
	// Migrated is true if Event was made from another version, by the spec's
	// migrations or a function given to [Handle].
	Migrated bool
	// Dropped holds the JSON Pointers of the keys that [ReadNewer] left out.
	Dropped []string
	// Line is the line on which the payload starts, from 1, in [Registry.Scan].
	Line int
}

// Decode validates one payload, and returns it at its type's current version,
// such as *spec.OrderPlaced. A refusal is an [*Error]. It does not keep data.
func (r *Registry) Decode(data []byte, opts ...Option) (Event, error) {
	rec := r.read(data, optionsOf(opts), nil)
	return rec.Event, rec.Err.orNil()
}

// Read is [Registry.Decode] for a caller that wants to know which version was
// sent, or which keys were dropped.
func (r *Registry) Read(data []byte, opts ...Option) Record {
	return r.read(data, optionsOf(opts), nil)
}

// Unmarshal reads a payload of v's own type into v, and migrates an older
// one. Generated UnmarshalJSON methods call it.
func Unmarshal[T any, P pointerTo[T]](r *Registry, data []byte, v P) error {
	rec := r.read(data, &defaults, v.EventDescriptor())
	if rec.Err == nil {
		*v = *rec.Event.(P)
	}
	return rec.Err.orNil()
}

// Upgrade validates an event of any version, and returns it at the current one.
// The result may share memory with ev.
func (r *Registry) Upgrade(ev Event) (Event, error) {
	if err := validate(ev); err != nil {
		return nil, err
	}
	current, err := upgrade(ev, nil)
	return current, err.orNil()
}

// upgrade migrates a valid event to the target version, or to the current one.
func upgrade(ev Event, target *Descriptor) (Event, *Error) {
	first := ev.EventDescriptor()
	for at := first; at != target && at.Next != nil; at = ev.EventDescriptor() {
		var err error
		if ev, err = at.Next(ev); err != nil {
			return nil, asError(err, "")
		}
	}
	if ev.EventDescriptor() != first {
		if err := validate(ev); err != nil {
			return nil, err
		}
	}
	return ev, nil
}

var byteOrderMark = []byte("\ufeff")

// read takes any type if target is nil, else only the target's versions up to that one.
func (r *Registry) read(data []byte, opts *options, target *Descriptor) Record {
	if data = bytes.TrimPrefix(data, byteOrderMark); len(data) > MaxBytes {
		return Record{Err: errTooLong()}
	}
	guess := guessEnvelope(data)
	rec, desc := r.choose(&guess, opts, target)
	var found envelope
	if desc != nil && opts.handler(&rec) != nil {
		desc = nil
	}
	if desc != nil {
		found = rec.decode(data, desc)
	}
	if rec.Event == nil || !sameVersion(&guess, &found) {
		// Broken syntax and a bad envelope come before any other fault.
		var err *Error
		if found, err = readEnvelope(data); err != nil {
			return Record{Err: err}
		}
		if desc == nil || !sameVersion(&guess, &found) {
			rec, desc = r.choose(&found, opts, target)
			if read := opts.handler(&rec); read != nil {
				rec.accept(read(data))
				return rec
			}
			if desc != nil {
				rec.decode(data, desc)
			}
		}
	}
	if found[minReaderSlot] != nil && desc != nil {
		if _, err := found.version(minReaderSlot); err != nil {
			rec.Event, rec.Err = nil, err
		}
	}
	if rec.Err == nil && desc != target && desc.Next != nil {
		rec.Event, rec.Err = upgrade(rec.Event, target)
		rec.Migrated = rec.Err == nil
	}
	return rec
}

func sameVersion(a, b *envelope) bool {
	return bytes.Equal(a[typeSlot], b[typeSlot]) && bytes.Equal(a[versionSlot], b[versionSlot])
}

// choose returns the version as which a payload is read, or nil and a refusal.
func (r *Registry) choose(env *envelope, opts *options, target *Descriptor) (rec Record, _ *Descriptor) {
	versions := r.versionsOf(env[typeSlot])
	if versions == nil || target != nil && versions[0].Type != target.Type {
		known := slices.Sorted(maps.Keys(r.versions))
		if target != nil {
			known = []string{target.Type}
		}
		rec.Err = envelopeError(typeSlot, fault{UnknownType, notAmong(known, strconv.Quote).message})
		return rec, nil
	}
	oldest, newest := versions[0], versions[len(versions)-1]
	if target != nil {
		newest = target
	}
	rec.Type = oldest.Type
	if env[versionSlot] == nil {
		rec.Err = envelopeError(versionSlot, expected(MissingVersion, "a schema_version"))
		return rec, nil
	}
	version, err := env.version(versionSlot)
	if rec.Err = err; err != nil {
		return rec, nil
	}
	rec.Version = &version
	switch {
	case version < oldest.Version:
		rec.Err = envelopeError(versionSlot, expected(UnknownVersion, "version %d or later", oldest.Version))
		return rec, nil
	case version <= newest.Version:
		return rec, versions[version-oldest.Version]
	case opts.readNewer && env[minReaderSlot] != nil:
		minReader, err := env.version(minReaderSlot)
		if rec.Err = err; err != nil {
			return rec, nil
		} else if minReader <= newest.Version {
			return rec, newest
		}
	}
	rec.Err = envelopeError(versionSlot, expected(VersionTooNew, "version %d or earlier; upgrade this reader", newest.Version))
	return rec, nil
}

func (r *Registry) versionsOf(quoted []byte) []*Descriptor {
	if len(quoted) < 2 || quoted[0] != '"' {
		return nil
	}
	if versions, ok := r.versions[string(quoted[1:len(quoted)-1])]; ok {
		return versions
	}
	name, _ := jsontext.AppendUnquote(nil, quoted) // a broken guess matches nothing, or is caught later
	return r.versions[string(name)]
}

// decode reads data as one version, and returns the envelope that it met.
func (rec *Record) decode(data []byte, desc *Descriptor) (found envelope) {
	rec.Err = decodeWith(data, func(d *Decoder) {
		d.header.envelope, d.dropUnknown = &d.envelope, *rec.Version > desc.Version
		rec.Event = desc.Body.decode(d)
		if found, d.envelope = d.envelope, (envelope{}); d.dropped != nil && d.err == nil {
			if rec.Dropped = pointersAt(data, d.dropped...); rec.Dropped == nil {
				d.err = errTooLong()
			}
		}
	})
	if rec.Err != nil {
		rec.Event, rec.Dropped = nil, nil
	}
	return found
}

// accept takes the result of a caller's own function.
func (rec *Record) accept(ev Event, err error) {
	if err != nil {
		rec.Err = asError(err, "")
	} else if rec.Err = validate(ev); rec.Err == nil {
		rec.Event, rec.Err = upgrade(ev, nil)
	}
	rec.Migrated = rec.Err == nil
}
