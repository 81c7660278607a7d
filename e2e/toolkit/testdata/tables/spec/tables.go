package spec

import (
	"encoding/json"
	"net/netip"
	"time"
)

// Order is named in SQL's keywords — in a comment that is not ASCII: 注文.
//
//gen:table order key=from,group index=row index=row,select index=at index=items
type Order struct {
	// name: NotAQuery :one
	// +goose Down; 注文注文注文注文注文注文注文注文注文注文注文注文注文注文
	From      string     `json:"from"`
	Group     int8       `json:"group,omitempty"`
	Row       *string    `json:"row"`
	Select    bool       `json:"select"`
	At        *time.Time `json:"at"`
	Items     float32    `json:"items"`
	True      string     `json:"true"`
	RowID     string     `json:"rowid"`
	UserID    string     `json:"userId"`
	User      Owner      `json:"user" db:"buyer"`
	Forgotten string     `json:"forgotten" db:"-"`
}

// Nulls has every way of being there with nothing in it.
//
//gen:table campus key=ctx without_rowid
type Nulls struct {
	Ctx uint64 `json:"ctx,string"`
	*Maybe
	Nested *struct {
		Inner *Maybe  `json:"inner"`
		Empty *Object `json:"empty"`
	} `json:"nested"`
	Parcel *Parcel          `json:"parcel"`
	Blob   []byte           `json:"blob"`
	Opt    *[]byte          `json:"opt"`
	Addr   *netip.Addr      `json:"addr"`
	Raw    *json.RawMessage `json:"raw"`
	Twice  **int32          `json:"twice"`
	List   []int32          `json:"list,omitzero"`
}

// Maybe has only nullable fields.
type Maybe struct {
	A *int64 `json:"a"`
	B string `json:"b,omitempty"`
}

// Day is all key, and one column wide.
//
//gen:table people key=type
type Day struct {
	Type time.Time `json:"type"`
}

// Parcel has a field whose type the accessors' package cannot name.
type Parcel struct {
	Grams *weight `json:"grams"`
}

type weight int16

// Weighing returns a parcel of some weight.
func Weighing(grams int16) *Parcel { return &Parcel{new(weight(grams))} }
