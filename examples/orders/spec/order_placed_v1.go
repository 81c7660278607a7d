package spec

import "time"

// OrderPlacedV1 is version 1 of order_placed, from when the shop took dollars alone.
//
//gen:event order_placed v1
//gen:set total.currency "USD"
type OrderPlacedV1 struct {
	ID         ID        `json:"id" to:"order_id"`
	CustomerID ID        `json:"customer_id"`
	PlacedAt   time.Time `json:"placed_at"`
	State      string    `json:"state" jsonschema:"enum=new,enum=done" to:"status" map:"new=open,done=paid"`
	Items      []LineV1  `json:"items" jsonschema:"minItems=1" to:"lines"`
	Cents      int64     `json:"cents" jsonschema:"minimum=0" to:"total.cents"`
	Till       string    `json:"till,omitempty" to:"-"`
}

// LineV1 is one item of an order in version 1, which had no quantities.
//
//gen:set quantity 1
type LineV1 struct {
	Product ID `json:"product" to:"sku"`
}
