package spec

import "time"

// Each of these events narrows a field or two, so that most old payloads still migrate.

//gen:event numbers v1
type NumbersV1 struct {
	Wide  int16   `json:"wide" jsonschema:"minimum=-1,maximum=128"`
	Real  float64 `json:"real" jsonschema:"minimum=0,maximum=1"`
	Count int8    `json:"count,omitempty"`
}

//gen:event numbers v2
type NumbersV2 struct {
	Wide  int8  `json:"wide"`
	Real  uint8 `json:"real"`
	Count int8  `json:"count"`
}

//gen:event numbers v3
type Numbers struct {
	Wide  int64   `json:"wide"`
	Real  float32 `json:"real"`
	Count *int8   `json:"count"`
}

//gen:event presence v1
type PresenceV1 struct {
	Name  *string   `json:"name"`
	At    time.Time `json:"at,omitzero"`
	Gaps  []*int8   `json:"gaps,omitempty"`
	Span  Span      `json:"span,omitzero"`
	Short string    `json:"short"`
	Maybe *int8     `json:"maybe,omitempty"`
	*Audit
}

//gen:event presence v2
type Presence struct {
	Name  string    `json:"name"`
	At    time.Time `json:"at"`
	Gaps  []int8    `json:"gaps,omitzero"`
	Span  *Span     `json:"span"`
	Short string    `json:"short,omitempty" jsonschema:"minLength=2"`
	Maybe int16     `json:"maybe,omitempty"`
	By    *string   `json:"by"`
	Why   *string   `json:"why"`
}

type Span struct {
	From uint8  `json:"from" jsonschema:"maximum=1"`
	Tags []bool `json:"tags,omitzero"`
}

type Audit struct {
	By  string  `json:"by"`
	Why *string `json:"why"`
}

//gen:event kinds v1
type KindsV1 struct {
	Text   string          `json:"text" jsonschema:"enum=2026-01-02T03:04:05Z,enum=2026-01-02T03:04:05+01:00,enum=soon"`
	Serial int64           `json:"serial,string"`
	Span   Span            `json:"span"`
	Value  any             `json:"value"`
	List   []int8          `json:"list" jsonschema:"minItems=1,maxItems=2"`
	Keys   map[string]bool `json:"keys,omitempty" jsonschema:"const=true"`
}

//gen:event kinds v2
type Kinds struct {
	Text   time.Time       `json:"text"`
	Serial string          `json:"serial"`
	Span   any             `json:"span"`
	Value  any             `json:"value,omitempty"`
	List   [1]int8         `json:"list"`
	Keys   map[Status]bool `json:"keys"`
}

//gen:event middle v1
type MiddleV1 struct {
	N    int64 `json:"n"`
	Span Span  `json:"span,omitzero"`
}

//gen:event middle v2
type MiddleV2 struct {
	N    int64 `json:"n" jsonschema:"minimum=0,maximum=100"`
	Span Span  `json:"span"`
}

//gen:event middle v3
type Middle struct {
	N    int32 `json:"n" jsonschema:"minimum=0,maximum=100"`
	Span Span  `json:"span"`
}
