package spec

import (
	"encoding/json"
	"time"
)

// MovesV0 has every kind of declared move.
//
//gen:event moves v0
//gen:set total.currency "USD"
//gen:set tip.currency "EUR"
//gen:set carried.currency "GBP"
//gen:set tags ["a", "b"]
//gen:set origin {"units": 1, "currency": "CHF", "note": null}
//gen:set since "2020-01-02T03:04:05Z"
//gen:set region "eu"
//gen:set serial "18446744073709551615"
type MovesV0 struct {
	Left    string              `json:"left" to:"right"`
	Right   string              `json:"right" to:"left,copy"`
	Cents   int32               `json:"cents" to:"total.units"`
	Tip     *int32              `json:"tip_cents" to:"tip.units"`
	Carried MoneyV0             `json:"carried"`
	State   StateV0             `json:"state" to:"status" map:"new=open,done=paid,lost=open"`
	History []*StateV0          `json:"history" map:"new=open,done=paid,lost=open"`
	Counts  map[StateV0]int8    `json:"counts" map:"new=open,done=paid,lost=void"`
	Flag    int8                `json:"flag" jsonschema:"minimum=0,maximum=2" map:"0=false,1=true"`
	Size    string              `json:"size,omitempty" map:"a=small"`
	Region  *string             `json:"region"`
	Lines   []LineV0            `json:"lines"`
	ByName  map[string]*LineV0  `json:"by_name,omitempty"`
	Pair    [2]LineV0           `json:"pair"`
	Shape   ShapeV0             `json:"shape,omitempty" map:"round=circle"`
	Legacy  json.RawMessage     `json:"legacy" to:"-"`
	Odd     string              `json:"constructor,omitempty" to:"__proto__"`
	Groups  map[int8][][]LineV0 `json:"groups"`
}

type MoneyV0 struct {
	Units int64   `json:"units"`
	Note  *string `json:"note"`
}

type StateV0 string

const (
	StateNew  StateV0 = "new"
	StateDone StateV0 = "done"
	StateLost StateV0 = "lost"
)

//gen:set quantity 1
type LineV0 struct {
	Code  string   `json:"code" to:"sku"`
	Parts []LineV0 `json:"parts,omitempty"`
}

//gen:union kind
type ShapeV0 interface{ isShapeV0() }

//gen:variant round
type RoundV0 struct {
	R uint8 `json:"r" to:"radius"`
}

//gen:variant dot
type Dot struct{}

//gen:variant blob
type BlobV0 struct{}

func (*RoundV0) isShapeV0() {}
func (Dot) isShapeV0()      {}
func (BlobV0) isShapeV0()   {}

//gen:event moves v1
type Moves struct {
	Left    string             `json:"left"`
	Right   string             `json:"right"`
	Copy    *string            `json:"copy,omitempty"`
	Total   Money              `json:"total"`
	Tip     *Money             `json:"tip"`
	Carried Money              `json:"carried"`
	Origin  *Money             `json:"origin"`
	Status  Status             `json:"status"`
	History []*Status          `json:"history"`
	Counts  map[Status]int64   `json:"counts"`
	Flag    bool               `json:"flag"`
	Size    string             `json:"size,omitempty" jsonschema:"minLength=2"`
	Region  string             `json:"region"`
	Lines   []Line             `json:"lines"`
	ByName  map[string]*Line   `json:"by_name"`
	Pair    []Line             `json:"pair"`
	Shape   Shape              `json:"shape,omitempty"`
	Odd     *string            `json:"__proto__"`
	Groups  map[int16][][]Line `json:"groups,omitempty"`
	Tags    []string           `json:"tags"`
	Since   time.Time          `json:"since"`
	Serial  uint64             `json:"serial,string"`
	Unknown *int64             `json:"unknown"`
}

type Money struct {
	Units    int64   `json:"units"`
	Currency string  `json:"currency"`
	Note     *string `json:"note"`
}

type Status string

const (
	Open Status = "open"
	Paid Status = "paid"
	Void Status = "void"
)

type Line struct {
	SKU      string `json:"sku"`
	Quantity int    `json:"quantity"`
	Parts    []Line `json:"parts"`
}

//gen:union is
type Shape interface{ isShape() }

//gen:variant circle
type Circle struct {
	Radius float64 `json:"radius"`
}

func (Circle) isShape() {}
func (Dot) isShape()    {}
