// Package schema holds the JSON Schema of runtally's events: <type>.v<N>.json
// for each version, and events.json for any current event.
package schema

import "embed"

// Files holds the schemas, by file name.
//
//go:embed *.json
var Files embed.FS
