// Package spec is the single source of a shop's events.
package spec

import "time"

// OrderPlaced is sent once when checkout succeeds.
//
//gen:event order_placed v3
//gen:table orders key=order_id index=customer_id,placed_at
type OrderPlaced struct {
	// OrderID identifies the order.
	OrderID ID `json:"order_id"`
	// CustomerID identifies who placed it.
	CustomerID ID `json:"customer_id"`
	// PlacedAt is when checkout succeeded.
	PlacedAt time.Time `json:"placed_at"`
	// Status says whether it is paid.
	Status Status `json:"status"`
	// Lines lists what was ordered.
	Lines []Line `json:"lines" jsonschema:"minItems=1"`
	// Total is the amount to pay.
	Total Money `json:"total"`
	// Coupon is the code that was used, or null. Readers of version 2 may ignore it.
	Coupon *string `json:"coupon" jsonschema:"maxLength=32" gen:"ignorable"`
}

// ID is up to 64 lower-case letters, digits and dashes.
//
//gen:rules pattern=^[a-z0-9-]+$,maxLength=64
type ID string

// Line is some number of one product.
type Line struct {
	// SKU identifies the product.
	SKU ID `json:"sku"`
	// Quantity is how many were ordered.
	Quantity int32 `json:"quantity" jsonschema:"minimum=1"`
}

// Money is an amount in a currency's smallest unit.
type Money struct {
	// Cents is the amount.
	Cents int64 `json:"cents" jsonschema:"minimum=0"`
	// Currency is an ISO 4217 code.
	Currency string `json:"currency" jsonschema:"pattern=^[A-Z]{3}$"`
}

// Status says whether an order is paid.
type Status string

// The states of an order.
const (
	StatusOpen Status = "open"
	StatusPaid Status = "paid"
)
