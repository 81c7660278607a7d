package provider

import (
	"strings"

	"github.com/runtally/runtally/go/usage/internal/jsonwatch"
	"github.com/runtally/runtally/spec"
)

// A format is all that differs between APIs.
type format struct {
	// tree fills a message from one body or event.
	tree *jsonwatch.Tree[message]
	// apply folds a message into the reading, once it is known to be whole.
	apply func(*reading, *message)
	// split does the API's arithmetic.
	split func(*reading) tally
	// usageOpening is a body up to its usage object.
	usageOpening []byte
}

func (api API) format() *format {
	switch api {
	case AnthropicMessages:
		return anthropicFormat()
	case OpenAIChat:
		return chatFormat()
	case OpenAIResponses:
		return responsesFormat()
	case Gemini:
		return geminiFormat()
	}
	return nil
}

// A message is what one body, event or array element said.
type message struct {
	kind string // the event's type
	top  report // at the top level
	// inner is the report in the object that an event wraps, or in a vendor's extension.
	inner report

	output   bool // it carries answer text or a tool call, given the right kind
	finished bool // it gives a reason why the answer ended
	failed   bool
	familiar bool // it has a key that marks the API's responses

	// item is the element of a list that is being read.
	item struct {
		kind            string
		counts          counts
		filled, thought bool
	}
	choices     int
	firstChoice counts
	iterations  iterations
}

// A report is what a response object says of its model and usage.
type report struct {
	model, tier string
	fast        bool
	counts      counts
}

// A reading is what a response has said so far.
type reading struct {
	report
	iterations iterations

	streamed bool
	output   bool
	progress Progress
	final    bool // the counts are the provider's last word
}

// name takes the model and tier that a report gives.
func (r *reading) name(from *report) {
	if from.model != "" {
		r.model = from.model
	}
	if from.tier != "" {
		r.tier = from.tier
	}
	r.fast = r.fast || from.fast
}

// snapshot replaces the counts: a stream repeats its running usage.
func (r *reading) snapshot(c *counts) {
	if c.anyPositive() || c.anyReported() && !r.counts.anyPositive() {
		r.counts = *c
	}
}

// reach notes that the answer ended as it should. A failure stands.
func (r *reading) reach(p Progress) {
	if r.progress != Failed {
		r.progress, r.final = max(r.progress, p), true
	}
}

func (f *format) usage(r *reading) Usage {
	u := f.split(r).usage()
	if r.model != "" {
		u.Model = new(spec.CleanModel(r.model))
	}
	compactionOnly := r.iterations.compacted && (!r.counts[prompt].reported || !r.counts[completion].reported)
	u.TokensPartial = r.iterations.ranElsewhere() || compactionOnly
	u.ServiceTier = Tier(r.tier)
	if r.fast { // billed above every listed tier, so it must not pass for one
		u.ServiceTier = new(spec.TierOther)
	}
	return u
}

// Tier reads any provider's name for a service tier. It returns nil for a name
// that does not say which tier served the call, such as "auto".
func Tier(name string) *spec.ServiceTier {
	switch strings.ToLower(name) {
	case "", "auto", "unspecified", "service_tier_unspecified", "traffic_type_unspecified":
		return nil
	case "standard", "default", "on_demand":
		return new(spec.TierStandard)
	case "batch":
		return new(spec.TierBatch)
	case "flex", "on_demand_flex":
		return new(spec.TierFlex)
	case "priority", "on_demand_priority", "fast": // OpenAI has two names for it
		return new(spec.TierPriority)
	}
	return new(spec.TierOther)
}

type (
	paths = jsonwatch.Paths[message]
	value = jsonwatch.Value
)

func topCounts(m *message) *counts   { return &m.top.counts }
func innerCounts(m *message) *counts { return &m.inner.counts }
func itemCounts(m *message) *counts  { return &m.item.counts }

func setKind(m *message, v value)       { m.kind = v.Text() }
func setItemKind(m *message, v value)   { m.item.kind = v.Text() }
func setTopModel(m *message, v value)   { m.top.model = v.Text() }
func setInnerModel(m *message, v value) { m.inner.model = v.Text() }
func setTopTier(m *message, v value)    { m.top.tier = v.Text() }
func setInnerTier(m *message, v value)  { m.inner.tier = v.Text() }
func noteOutput(m *message, v value)    { m.output = m.output || v.Filled }
func noteItemText(m *message, v value)  { m.item.filled = m.item.filled || v.Filled }
func noteFinish(m *message, v value)    { m.finished = m.finished || v.Filled }
func noteFamiliar(m *message, v value)  { m.familiar = m.familiar || v.Kind != jsonwatch.String }
func noteError(m *message, v value)     { m.failed = m.failed || v.Filled }
