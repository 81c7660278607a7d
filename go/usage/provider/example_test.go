package provider_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/runtally/runtally/go/usage/provider"
)

func ExampleNormalize() {
	body := `{"model":"gpt-5.6","usage":{"prompt_tokens":1324,"completion_tokens":210,
		"prompt_tokens_details":{"cached_tokens":1024}}}`

	u, err := provider.Normalize(provider.OpenAIChat, strings.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*u.Model, *u.InputTokens, *u.CacheReadTokens, *u.OutputTokens, u.ReasoningTokens)
	// Output: gpt-5.6 300 1024 210 <nil>
}

func ExampleParseUsage() {
	u := provider.ParseUsage(provider.AnthropicMessages,
		[]byte(`{"input_tokens":21,"output_tokens":530,"output_tokens_details":{"thinking_tokens":410}}`))
	fmt.Println(*u.InputTokens, *u.OutputTokens, *u.ReasoningTokens)
	// Output: 21 120 410
}
