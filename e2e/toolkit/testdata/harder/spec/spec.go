package spec

import (
	"encoding/json"
	"errors"
	"net"
	"net/netip"
	"time"

	theirs "example.com/app/event"
	"example.com/app/other"
)

//gen:event patterns v1
type Patterns struct {
	Plain    string `json:"plain,omitempty" jsonschema:"pattern=^ord_[0-9a-f]{4,6}-x?[A-Z]*$"`
	GoesBack string `json:"goes_back,omitempty" jsonschema:"pattern=^[a-z]*a[0-9]?9$"`
	Prefix   string `json:"prefix,omitempty" jsonschema:"pattern=^é+\\d"`
	Fold     string `json:"fold,omitempty" jsonschema:"pattern=(?i)^ok[k-m]$"`
	Space    string `json:"space,omitempty" jsonschema:"pattern=^\\S+\\s\\S$"`
	Dot      string `json:"dot,omitempty" jsonschema:"pattern=^a.{1,2}$"`
	Letters  string `json:"letters,omitempty" jsonschema:"pattern=^\\pL+$,maxLength=3"`
	Posix    string `json:"posix,omitempty" jsonschema:"pattern=\\A[[:alpha:]][\\w-.]\\_[]a]\\z"`
	Word     string `json:"word,omitempty" jsonschema:"pattern=\\b(?P<n>cat|dog)s?\\b"`
	Braces   string `json:"braces,omitempty" jsonschema:"pattern=^a{\\,2}}]\\-/$"`
	Twice    Lower  `json:"twice,omitempty" jsonschema:"pattern=b,minLength=2"`
	Host     string `json:"host,omitempty" jsonschema:"format=ipv4,pattern=^1"`
	When     string `json:"when,omitempty" jsonschema:"format=date-time"`
	Day      string `json:"day,omitempty" jsonschema:"format=date"`
}

//gen:rules pattern=^[a-c]+$
type Lower string

//gen:event bounds v1
type Bounds struct {
	Quoted   int16            `json:"quoted,string" jsonschema:"minimum=-1203,maximum=4517"`
	Negative *int64           `json:"negative,string" jsonschema:"maximum=-70"`
	Level    Level            `json:"level,string,omitempty"`
	ByLevel  map[Level]Level  `json:"by_level,omitempty"`
	ByByte   map[int8]*Lower  `json:"by_byte,omitempty"`
	Levels   []Level          `json:"levels,omitempty"`
	Fraction int              `json:"fraction,omitempty" jsonschema:"minimum=0.5,exclusiveMaximum=7.5"`
	Choice   float64          `json:"choice,omitempty" jsonschema:"enum=0.5,enum=1e3"`
	Small    float32          `json:"small,omitempty" jsonschema:"exclusiveMinimum=-3,exclusiveMaximum=1"`
	Yes      *bool            `json:"yes" jsonschema:"const=true"`
	Narrow   Level            `json:"narrow" jsonschema:"enum=5"`
	Open     Open             `json:"open"`
	Scores   map[string][]int `json:"scores" jsonschema:"minimum=1,maxItems=2"`
	Pointer  uintptr          `json:"pointer,omitempty"`
}

type Level int8

const (
	Low  Level = -1
	High Level = 5
)

//gen:open
type Open string

const Usual Open = "usual"

//gen:event nesting v1
type Nesting struct {
	*Outer
	Inline struct {
		A []struct {
			B bool `json:"b"`
		} `json:"a"`
	} `json:"inline,omitzero"`
	Distinct []Point            `json:"distinct" jsonschema:"uniqueItems=true"`
	Lists    [2][]int8          `json:"lists,omitzero"`
	Twice    **string           `json:"twice"`
	Tree     Tree               `json:"tree,omitempty"`
	Named    Ref                `json:"named"`
	ByAddr   map[netip.Addr]any `json:"by_addr,omitempty"`
	Raw      *json.RawMessage   `json:"raw,omitempty"`
	Blob     Blob               `json:"blob"`
	Times    []*time.Time       `json:"times" jsonschema:"format=date-time"`
	Shapes   map[Lower]*Shape   `json:"shapes"`
	Alone    Point              `json:"alone,omitempty"`
}

type Outer struct {
	First string `json:"first"`
	Extra int8   `json:"extra,omitempty" jsonschema:"minimum=1"`
	*Inner
}

type Inner struct {
	Second *int8 `json:"second"`
	Third  bool  `json:"valueOf"`
}

//gen:variant point
type Point struct {
	X float64 `json:"x"`
	Y *int8   `json:"y"`
}

//gen:union @type
type Shape interface{ shape() }

func (Point) shape() {}

type (
	Tree []Tree
	Ref  *Point
	Blob []byte
)

// Clashes has types with the names that generated code would like to have.
//
//gen:event clashes.a-b v1
type Clashes struct {
	Ours          Money        `json:"ours"`
	Theirs        other.Money  `json:"theirs"`
	Third         theirs.Money `json:"third"`
	EventType     []v          `json:"event_type"`
	SchemaVersion *event       `json:"version"`
	Validate      map[d]item   `json:"validate"`
	Any           AnyEvent     `json:"any"`
	T             T            `json:"t"`
	Verdict       Verdict      `json:"verdict"`
	Größe         Größe        `json:"größe"`
	Constructor   *string      `json:"toString,omitempty"`
}

type (
	Money    struct{}
	v        int8
	d        string
	item     []v
	event    struct{ Obj bool }
	AnyEvent bool
	T        string
	Verdict  string
	Größe    struct{ ß, Ö bool }
)

func decodeMoney() {}

var moneyKeys, math, time2 = 0, 0, 0

// checked is for this package's own test, as only Go can judge it.
//
//gen:event checked v1
type checked struct {
	*Guarded
	Even  []Even `json:"even"`
	IP    net.IP `json:"-"`
	Value any    `json:"value"`
}

type Guarded struct {
	From, To int8
}

func (g Guarded) Check() error {
	if g.From > g.To {
		return ErrOrder
	}
	return nil
}

var ErrOrder = errors.New("from must not come after to")

type Even int8

func (e *Even) Check() error {
	if *e == 33 {
		return errors.New("not even")
	}
	return nil
}
