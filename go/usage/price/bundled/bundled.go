// Package bundled holds a table of the providers' list prices, taken from
// Pydantic's genai-prices (MIT licence; see LICENSE.genai-prices). It is a
// package of its own so that only programs that use the table carry it.
//
// `make prices` rebuilds prices.json.
package bundled

import (
	_ "embed"
	"sync"

	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/go/usage/price/internal/pricelist"
)

//go:embed prices.json
var data []byte

// Table returns the bundled prices. Its snapshot's CapturedAt is the date of
// the data, not of the build. A provider's rates are read when first needed.
func Table() *price.Table { return table() }

var table = sync.OnceValue(func() *price.Table {
	list, err := pricelist.ReadCompact(data)
	if err != nil {
		panic("the built-in prices are damaged: " + err.Error())
	}
	return (*price.Table)(pricelist.NewChain(list))
})
