package event

import (
	"slices"
	"strconv"
)

// Keys lists the keys of an object, in the order in which they are written.
type Keys []Key

// Key is one key of an object.
type Key struct {
	Name     string
	Optional bool
}

// find returns the index of name, or -1.
func (keys Keys) find(name []byte) int {
	for i := range keys {
		if keys[i].Name == string(name) {
			return i
		}
	}
	return -1
}

func (keys Keys) is(i int, name []byte) bool { return i < len(keys) && keys[i].Name == string(name) }

// header is the keys of an object that its struct does not declare: the
// envelope of an event, or the discriminator of a union.
type header struct {
	envelope      *envelope
	discriminator string
}

// Object reads the keys of a closed object.
type Object struct {
	d       *Decoder
	keys    Keys
	header  header
	next    int    // the index after that of the current key
	members int    // seen, declared or not
	count   int    // of declared keys seen
	seen    uint64 // the first 64 keys
	beyond  []bool // the others

	sawHeader [len(envelopeKeys)]bool
}

// open reads the bracket that starts an object or a list.
func (d *Decoder) open(bracket byte, what string) {
	if d.peek() != bracket {
		d.value()
		d.fail(expected(WrongType, "%s", what))
		return
	}
	d.pos++
	if d.depth++; d.depth > MaxDepth {
		d.stop(errTooDeep())
	}
}

// Object starts an object that may hold only the given keys.
func (d *Decoder) Object(keys Keys) *Object {
	o := &Object{d: d, keys: keys} // on the caller's stack, as this is inlined
	o.start()
	return o
}

func (o *Object) start() {
	if len(o.keys) > 64 {
		o.beyond = make([]bool, len(o.keys)-64)
	}
	if o.d.header != (header{}) {
		o.header, o.d.header = o.d.header, header{}
	}
	o.d.open('{', "an object")
}

// Next reads the next declared key. It refuses unknown and repeated keys and,
// at the end of the object, the first required key that did not come.
func (o *Object) Next() bool {
	for d := o.d; d.more('}', o.members); {
		o.members++
		i := o.next
		for d.peek(); i < len(o.keys) && !d.key(o.keys[i].Name); i++ {
			if !o.keys[i].Optional {
				i = len(o.keys)
			}
		}
		if i >= len(o.keys) {
			if i = o.search(); i < 0 {
				continue
			}
		}
		if o.has(i) {
			d.fail(repeatedKey)
			return false
		}
		if i < 64 {
			o.seen |= 1 << i
		} else {
			o.beyond[i-64] = true
		}
		o.next = i + 1
		o.count++
		return true
	}
	o.close()
	return false
}

// search reads a key that did not come in order, and deals with one that is not declared.
func (o *Object) search() int {
	d := o.d
	raw := d.value()
	if d.expect(':'); raw[0] != '"' || d.err != nil {
		d.broken()
		return -1
	}
	hint := &d.hints[byte(len(o.keys)*61+len(raw)*23)+raw[1]*5+raw[len(raw)/2]]
	if o.keys.is(int(*hint), raw[1:len(raw)-1]) {
		return int(*hint)
	}
	name := d.unquote(raw)
	i := o.keys.find(name)
	if i < 0 {
		o.undeclared(name)
	} else {
		*hint = uint8(i)
	}
	return i
}

// Key returns the key that Next read.
func (o *Object) Key() string { return o.keys[o.next-1].Name }

func (o *Object) has(i int) bool {
	if i < 64 {
		return o.seen&(1<<i) != 0
	}
	return o.beyond[i-64]
}

func (o *Object) undeclared(name []byte) {
	d := o.d
	slot := -1
	if o.header.envelope != nil {
		slot = envelopeSlot(name)
	} else if o.header.discriminator != "" && o.header.discriminator == string(name) {
		slot = 0
	}
	switch {
	case slot >= 0 && o.sawHeader[slot]:
		d.fail(repeatedKey)
	case slot >= 0:
		o.sawHeader[slot] = true
		if raw := d.value(); o.header.envelope != nil {
			o.header.envelope[slot] = raw
		}
	case d.dropUnknown:
		d.dropped = append(d.dropped, d.pos)
		d.Raw()
	case isShortName(string(name)):
		d.fail(expected(UnknownField, "no key %q", string(name)))
	default:
		d.fail(expected(UnknownField, "no such key"))
	}
}

var missingKey = fault{MissingField, "expected this key to be present"}

func (o *Object) close() {
	if o.count == len(o.keys) {
		return
	}
	for i, key := range o.keys {
		if !key.Optional && !o.has(i) {
			o.d.failAt(key.Name, missingKey)
			return
		}
	}
}

// Require refuses a finished object that lacks one of the keys.
func (o *Object) Require(keys ...string) {
	for _, key := range keys {
		if !o.has(o.keys.find([]byte(key))) {
			o.d.failAt(key, missingKey)
		}
	}
}

// Variant looks ahead for the discriminator of a union, and returns which of
// tags it holds. After a fault it returns "".
func (d *Decoder) Variant(discriminator string, tags ...string) string {
	if d.peek() != '{' {
		d.open('{', "an object")
		return ""
	}
	s := newScanner(d.data[d.pos:])
	defer s.release()
	f := missingKey
	for _, err := s.ReadToken(); err == nil; {
		var name, raw []byte
		if name, err = s.ReadValue(); err != nil {
			break
		}
		if raw, err = s.ReadValue(); err != nil || string(s.unquote(name)) != discriminator {
			continue
		}
		if raw[0] != '"' {
			f = expected(WrongType, "a string")
			break
		}
		if i := slices.Index(tags, string(s.unquote(raw))); i >= 0 {
			d.header.discriminator = discriminator
			return tags[i]
		}
		f = notAmong(tags, strconv.Quote)
		break
	}
	d.value()
	d.failAt(discriminator, f)
	return ""
}
