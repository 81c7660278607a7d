package price_test

import (
	"fmt"
	"log"

	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/go/usage/price/bundled"
	"github.com/runtally/runtally/spec"
)

func ExampleChain() {
	own, err := price.Load("testdata/providers.json")
	if err != nil {
		log.Fatal(err)
	}
	prices := price.Chain(own, bundled.Table())

	cost := prices.Cost(&spec.Call{
		Provider: "openai", Model: "example-model",
		Tokens: spec.Tokens{InputTokens: new(int64(1200)), OutputTokens: new(int64(300))},
	})
	fmt.Println(cost.NanoUSD, cost.Complete, cost.Pricing[0].Version)
	// Output: 4800000 true rate-card-2026-07-01
}
