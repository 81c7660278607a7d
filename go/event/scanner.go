package event

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// scanner is a jsontext.Decoder over bytes in memory, which it does not copy.
type scanner struct {
	jsontext.Decoder
	data   []byte
	buffer bytes.Buffer
	quoted []byte // room for unquoting
}

// Objects track their own keys in a bit set, which is cheaper than the scanner's table.
var scannerOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true)}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func newScanner(data []byte) *scanner {
	s := scanners.Get().(*scanner)
	s.start(data)
	return s
}

func (s *scanner) start(data []byte) {
	s.data, s.buffer = data, *bytes.NewBuffer(data)
	s.Reset(&s.buffer, scannerOptions...)
}

func (s *scanner) release() {
	s.start(nil)
	scanners.Put(s)
}

// ahead returns the input from the next token on. It only looks: the token and
// the punctuation before it are checked when they are read.
func (s *scanner) ahead() []byte {
	i := int(s.InputOffset())
	for i < len(s.data) && betweenTokens[s.data[i]] {
		i++
	}
	return s.data[i:]
}

var betweenTokens = [256]bool{' ': true, '\t': true, '\r': true, '\n': true, ',': true, ':': true}

// peek returns the first byte of the next token, or 0 at the end.
func (s *scanner) peek() byte {
	if rest := s.ahead(); len(rest) > 0 {
		return rest[0]
	}
	return 0
}

// unquote returns the text of a valid JSON string, good until the next call.
func (s *scanner) unquote(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	s.quoted, _ = jsontext.AppendUnquote(s.quoted[:0], raw)
	return s.quoted
}

// end refuses anything but white space after the value.
func (s *scanner) end() *Error {
	if len(bytes.TrimLeft(s.data[s.InputOffset():], whiteSpace)) > 0 {
		return &Error{Code: MalformedJSON, Message: "expected nothing after the JSON value"}
	}
	return nil
}

const whiteSpace = " \t\r\n"

// pointersAt returns the JSON Pointer of the last token before each of the rising
// offsets. Many long ones could fill memory, so past MaxBytes in all it returns nil.
func pointersAt(data []byte, offsets ...int) []string {
	s := newScanner(data)
	defer s.release()
	pointers := make([]string, len(offsets))
	size := 0
	for i, offset := range offsets {
		if size > MaxBytes {
			return nil
		}
		for len(data)-len(s.ahead()) < offset {
			if _, err := s.ReadToken(); err != nil {
				break
			}
		}
		pointers[i] = string(s.StackPointer())
		size += len(pointers[i])
	}
	return pointers
}

// skipValue passes over one value, which may stand at most maxDepth deep.
func skipValue(dec *jsontext.Decoder, maxDepth int) *Error {
	for start := dec.StackDepth(); ; {
		if _, err := dec.ReadToken(); err != nil {
			return syntaxError(err)
		}
		if depth := dec.StackDepth(); depth > maxDepth {
			return errTooDeep()
		} else if depth <= start {
			return nil
		}
	}
}

// checkAny validates one value of any shape that stands below depth other levels.
func checkAny(raw []byte, depth int, path func() string) *Error {
	s := newScanner(raw)
	defer s.release()
	if err := skipValue(&s.Decoder, MaxDepth-depth); err != nil {
		return err
	}
	if err := s.end(); err != nil || jsontext.Value(raw).IsValid() {
		return err
	}
	_, err := jsontext.NewDecoder(bytes.NewReader(raw)).ReadValue()
	repeated, _ := errors.AsType[*jsontext.SyntacticError](err) // the one fault left
	return &Error{Code: DuplicateField, Path: path() + string(repeated.JSONPointer), Message: repeatedKey.message}
}

var repeatedKey = fault{DuplicateField, "expected each key once"}

func isCut(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }
