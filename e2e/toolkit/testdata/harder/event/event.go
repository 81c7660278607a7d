// Package event has the name of the runtime.
package event

// Money is a third of that name.
type Money []uint16
