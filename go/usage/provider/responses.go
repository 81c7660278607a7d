package provider

import (
	"strings"
	"sync"

	"github.com/runtally/runtally/go/usage/internal/jsonwatch"
)

var responsesFields = fieldNames{
	prompt:     {"input_tokens"},
	completion: {"output_tokens"},
	total:      {"total_tokens"},
	reasoning:  {"output_tokens_details.reasoning_tokens"},
	cacheRead:  {"input_tokens_details.cached_tokens"},
	cacheWrite: {"input_tokens_details.cache_write_tokens"},
}

var responsesFormat = sync.OnceValue(func() *format {
	p := paths{
		"type":                  setKind,
		"error":                 noteError,
		"output":                noteFamiliar,
		"usage":                 noteFamiliar,
		"model":                 setTopModel,
		"service_tier":          setTopTier,
		"response.model":        setInnerModel,
		"response.service_tier": setInnerTier,
		"delta":                 noteOutput,
		"item.type":             setItemKind,
	}
	responsesFields.watch(p, "usage", topCounts)
	responsesFields.watch(p, "response.usage", innerCounts)
	return &format{jsonwatch.Compile(p), applyResponses, splitOpenAI, []byte(`{"usage":`)}
})

func applyResponses(r *reading, m *message) {
	if m.failed || m.kind == "error" {
		r.progress = Failed
	}
	if !r.streamed {
		r.report = m.top
		return
	}
	r.name(&m.inner)
	switch m.kind {
	case "response.output_text.delta", "response.refusal.delta":
		r.output = r.output || m.output
	case "response.output_item.added":
		r.output = r.output || strings.HasSuffix(m.item.kind, "_call")
	case "response.completed", "response.incomplete":
		r.snapshot(&m.inner.counts)
		r.reach(Done)
	case "response.failed":
		r.snapshot(&m.inner.counts)
		r.progress, r.final = Failed, m.inner.counts.anyReported()
	}
}
