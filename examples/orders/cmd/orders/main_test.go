package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
)

func Example() {
	dir, _ := os.MkdirTemp("", "orders")
	defer os.RemoveAll(dir)
	events, err := os.Open("../../sample-orders.jsonl")
	if err == nil {
		err = run(context.Background(), filepath.Join(dir, "orders.sqlite"), events)
	}
	if err != nil {
		log.Print(err)
	}
	// Output:
	// line 1, sent as v1: {"type":"order_placed","schema_version":3,"min_reader_version":2,"order_id":"o-1","customer_id":"c-1","placed_at":"2026-01-05T09:30:00Z","status":"paid","lines":[{"sku":"tea","quantity":1}],"total":{"cents":450,"currency":"USD"},"coupon":null}
	// line 2, sent as v2: {"type":"order_placed","schema_version":3,"min_reader_version":2,"order_id":"o-2","customer_id":"c-1","placed_at":"2026-06-12T14:00:00Z","status":"paid","lines":[{"sku":"cup","quantity":2}],"total":{"cents":1800,"currency":"EUR"},"coupon":null}
	// line 3, sent as v3: {"type":"order_placed","schema_version":3,"min_reader_version":2,"order_id":"o-3","customer_id":"c-1","placed_at":"2026-11-20T18:45:00Z","status":"open","lines":[{"sku":"pot","quantity":1}],"total":{"cents":3200,"currency":"GBP"},"coupon":"WINTER"}
	// line 4 refused: out_of_range at /lines/0/quantity: expected an integer from 1 to 2147483647
	// line 5 refused: version_too_new at /schema_version: expected version 3 or earlier; upgrade this reader
}
