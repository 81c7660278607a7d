package spec

import "time"

// OrderPlacedV2 is version 2 of order_placed. Every field carries over by its name.
//
//gen:event order_placed v2
type OrderPlacedV2 struct {
	OrderID    ID        `json:"order_id"`
	CustomerID ID        `json:"customer_id"`
	PlacedAt   time.Time `json:"placed_at"`
	Status     Status    `json:"status"`
	Lines      []Line    `json:"lines" jsonschema:"minItems=1"`
	Total      Money     `json:"total"`
}
