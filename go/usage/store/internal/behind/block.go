package behind

import (
	"database/sql"
	"database/sql/driver"
	"sync"
)

// block holds writes on their way to the other core. Their arguments lie end to
// end in a few arrays: fetching each from wherever it was allocated would take
// that core half as long as SQLite's own work.
type block struct {
	writes []write
	args   []argument
	text   []byte
	others []driver.Value
}

type write struct {
	query string
	args  int
}

type argument struct {
	kind kind
	// n is the integer, or the length of the text.
	n int64
}

type kind uint8

const (
	null kind = iota
	integer
	text
	other
)

var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// add appends a write. After an error, b must not be run.
func (b *block) add(query string, args []any) error {
	for _, arg := range args {
		switch v := arg.(type) {
		case int64:
			b.addInteger(v, true)
		case sql.NullInt64:
			b.addInteger(v.Int64, v.Valid)
		case string:
			b.addText(v, true)
		case sql.NullString:
			b.addText(v.String, v.Valid)
		default:
			value, err := driver.DefaultParameterConverter.ConvertValue(arg)
			if err != nil {
				return err
			}
			b.args, b.others = append(b.args, argument{kind: other}), append(b.others, value)
		}
	}
	b.writes = append(b.writes, write{query, len(args)})
	return nil
}

func (b *block) addInteger(n int64, valid bool) {
	if valid {
		b.args = append(b.args, argument{integer, n})
	} else {
		b.args = append(b.args, argument{kind: null})
	}
}

func (b *block) addText(s string, valid bool) {
	if valid {
		b.args, b.text = append(b.args, argument{text, int64(len(s))}), append(b.text, s...)
	} else {
		b.args = append(b.args, argument{kind: null})
	}
}

// take moves the next arguments out of b, into values. Most columns repeat from
// row to row, so a value that is already right is left, which saves allocating it.
func (b *block) take(values []driver.NamedValue) {
	for i, arg := range b.args[:len(values)] {
		value := &values[i].Value
		switch arg.kind {
		case null:
			*value = nil
		case integer:
			if held, ok := (*value).(int64); !ok || held != arg.n {
				*value = arg.n
			}
		case text:
			if held, ok := (*value).(string); !ok || held != string(b.text[:arg.n]) {
				*value = string(b.text[:arg.n])
			}
			b.text = b.text[arg.n:]
		case other:
			*value, b.others = b.others[0], b.others[1:]
		}
	}
	b.args = b.args[len(values):]
}

func (b *block) empty() {
	clear(b.others)
	b.writes, b.args, b.text, b.others = b.writes[:0], b.args[:0], b.text[:0], b.others[:0]
}
