package model

import (
	"math/big"
	"regexp"
)

// MaxSafeInt is the largest integer that JavaScript holds exactly.
const MaxSafeInt = 1<<53 - 1

// Rules narrows the values of a type. Bounds include those of the Go type.
type Rules struct {
	MinInt, MaxInt *big.Int // inclusive; always set for an Int
	Min, Max       Bound    // always set for a Float

	MinLength, MinItems int
	MaxLength, MaxItems *int
	UniqueItems         bool
	Format              string
	Patterns            []*regexp.Regexp // each means the same in ECMAScript

	Enum []Member // the only values allowed, if any
}

// Bound is one end of a Float's range.
type Bound struct {
	Value     float64
	Exclusive bool
}

// Member is one value of an enum.
type Member struct {
	Value string // a string's own text, or the JSON of a number or boolean
	Const string // the Go constant that declares it, if any
	Doc   string
}
