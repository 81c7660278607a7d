-- Written by runtally gen. Once it has shipped, do not change it.

-- +goose Up
CREATE TABLE orders (
  order_id TEXT NOT NULL,
  customer_id TEXT NOT NULL,
  placed_at INTEGER NOT NULL,
  status TEXT NOT NULL,
  lines TEXT NOT NULL,
  total_cents INTEGER NOT NULL,
  total_currency TEXT NOT NULL,
  coupon TEXT,
  PRIMARY KEY (order_id)
) STRICT;

CREATE INDEX orders_by_customer_id_and_placed_at ON orders (customer_id, placed_at);
