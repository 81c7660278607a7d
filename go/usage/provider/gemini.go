package provider

import (
	"sync"

	"github.com/runtally/runtally/go/usage/internal/jsonwatch"
)

var geminiFields = fieldNames{
	prompt:     {"promptTokenCount"},
	completion: {"candidatesTokenCount"},
	total:      {"totalTokenCount"},
	reasoning:  {"thoughtsTokenCount"},
	cacheRead:  {"cachedContentTokenCount"},
	toolPrompt: {"toolUsePromptTokenCount"},
}

var geminiFormat = sync.OnceValue(func() *format {
	const part = "candidates[].content.parts[]"
	p := paths{
		"error":                      noteError,
		"candidates":                 noteFamiliar,
		"promptFeedback":             noteFamiliar,
		"usageMetadata":              noteFamiliar,
		"modelVersion":               setTopModel,
		"usageMetadata.serviceTier":  setTopTier,
		"usageMetadata.trafficType":  setInnerTier, // Vertex
		"candidates[].finishReason":  noteFinish,
		"promptFeedback.blockReason": noteFinish,
		part + ".text":               noteItemText,
		part + ".functionCall":       noteItemText,
		part + ".executableCode":     noteItemText,
		part + ".thought":            func(m *message, v value) { m.item.thought = v.True() },
		part: func(m *message, _ value) {
			m.output = m.output || m.item.filled && !m.item.thought
			m.item.filled, m.item.thought = false, false
		},
	}
	geminiFields.watch(p, "usageMetadata", topCounts)
	return &format{jsonwatch.Compile(p), applyGemini, splitGemini, []byte(`{"usageMetadata":`)}
})

func applyGemini(r *reading, m *message) {
	r.name(&m.top)
	r.name(&m.inner)
	r.snapshot(&m.top.counts)
	r.output = r.output || m.output
	switch {
	case m.failed:
		r.progress = Failed
	case m.finished:
		r.reach(Done)
	}
}

// splitGemini: cached tokens lie inside the prompt; tool-use prompts and
// thoughts lie beside the prompt and the candidates.
func splitGemini(r *reading) tally {
	c := &r.counts
	t := tally{output: c[completion], reasoning: c[reasoning], cacheRead: c[cacheRead], total: c[total]}
	if c[prompt].reported {
		t.input = t.without(c[prompt], t.cacheRead).plus(c[toolPrompt])
		// Gemini leaves out a zero, which the total can prove.
		if c[total].reported && c[total].n == c[prompt].n+c[toolPrompt].n+c[reasoning].n {
			t.output.reported = true
		}
	}
	return t
}
