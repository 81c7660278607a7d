package event

// Option changes how a [Registry] treats a version that it does not know.
type Option func(*options)

type options struct {
	readNewer bool
	handlers  map[versionKey]func([]byte) (Event, error)
}

type versionKey struct {
	eventType string
	version   int
}

var defaults options

func optionsOf(list []Option) *options {
	if len(list) == 0 {
		return &defaults
	}
	o := new(options)
	for _, set := range list {
		set(o)
	}
	return o
}

// handler returns the caller's function for a record's version, or nil.
func (o *options) handler(rec *Record) func([]byte) (Event, error) {
	if o.handlers == nil || rec.Version == nil {
		return nil
	}
	return o.handlers[versionKey{rec.Type, *rec.Version}]
}

// ReadNewer accepts a newer version whose writer says, in min_reader_version,
// that this reader may drop the keys it does not know. [Record.Dropped] lists them.
func ReadNewer() Option { return func(o *options) { o.readNewer = true } }

// Handle has read take every payload of one type and version, known or not.
// It must not keep the bytes. The event that it returns is validated, and
// migrated if it is an older version.
func Handle(eventType string, version int, read func(payload []byte) (Event, error)) Option {
	return func(o *options) {
		if o.handlers == nil {
			o.handlers = map[versionKey]func([]byte) (Event, error){}
		}
		o.handlers[versionKey{eventType, version}] = read
	}
}
