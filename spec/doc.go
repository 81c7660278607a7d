// Package spec is the single source of runtally's usage events: content-free
// records of what an agent run did, took and cost.
//
// `make gen` turns these types into JSON Schema, TypeScript, Go codecs and
// SQLite accessors. Throughout, unknown is null, never 0 and never a guess.
package spec
