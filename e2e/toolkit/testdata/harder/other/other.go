// Package other has types whose names the spec uses too.
package other

// Money is not the spec's.
type Money struct {
	Units Code `json:"units"`
	hidden
}

type hidden struct {
	Promoted bool `json:"promoted"`
}

// Code carries its rules across packages.
//
//gen:rules pattern=^[A-Z]{3}$
type Code string
