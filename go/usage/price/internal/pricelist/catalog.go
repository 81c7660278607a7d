package pricelist

import (
	"slices"
	"strings"
)

// catalog holds providers whose models are matched by pattern, in file order:
// genai-prices' data.json, and the bundled table that is made from it.
type catalog []*catalogProvider

type catalogProvider struct {
	id        string
	aliases   pattern  // other names of the provider
	ownModels pattern  // tells the provider of a call that names none
	fallbacks []string // providers whose models it also serves
	models    func() []catalogModel
}

type catalogModel struct {
	match pattern
	card  *Card
}

func (c catalog) find(m Model) *Card {
	name := strings.ToLower(m.Name)
	provider := c.providerOf(strings.ToLower(m.Provider), name)
	if provider == nil {
		return nil
	}
	if provider.id == "google" { // whose API also names a model by its resource
		name = strings.TrimPrefix(name, "models/")
	}
	if card := provider.find(name); card != nil {
		return card
	}
	for _, id := range provider.fallbacks {
		if card := c.withID(id).find(name); card != nil {
			// One provider's service tiers say nothing of another's.
			return &Card{Snapshot: card.Snapshot, standard: card.standard}
		}
	}
	return nil
}

func (c catalog) providerOf(provider, model string) *catalogProvider {
	switch provider {
	case "":
		return c.first(func(p *catalogProvider) bool { return p.ownModels.matches(model) })
	case "azure.ai.openai": // would be taken for OpenAI
		provider = "azure"
	case "x_ai":
		provider = "x-ai"
	}
	if p := c.withID(provider); p != nil {
		return p
	}
	return c.first(func(p *catalogProvider) bool { return p.aliases.matches(provider) })
}

func (c catalog) withID(id string) *catalogProvider {
	return c.first(func(p *catalogProvider) bool { return strings.EqualFold(p.id, id) })
}

func (c catalog) first(fits func(*catalogProvider) bool) *catalogProvider {
	if i := slices.IndexFunc(c, fits); i >= 0 {
		return c[i]
	}
	return nil
}

func (p *catalogProvider) find(model string) *Card {
	if p == nil {
		return nil
	}
	for _, m := range p.models() {
		if m.match.matches(model) {
			return m.card
		}
	}
	return nil
}
