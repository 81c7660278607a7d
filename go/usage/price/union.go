package price

import (
	"slices"

	"github.com/runtally/runtally/spec"
)

// Union appends to lists those of more that it lacks, to gather the price lists behind many costs.
func Union(lists, more []spec.PriceSnapshot) []spec.PriceSnapshot {
	for _, list := range more {
		if !slices.ContainsFunc(lists, list.Equal) {
			lists = append(lists, list)
		}
	}
	return lists
}
