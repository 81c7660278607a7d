// Package request reads what the recorder needs from a request to a model:
// which API it is for, and hashes of its prompt that can explain a cache miss.
package request

import (
	"bytes"
	"cmp"
	"net/url"
	"strings"

	"github.com/runtally/runtally/go/usage/provider"
)

// A Route is what a URL says about a call. It holds no other part of the URL.
type Route struct {
	API      provider.API
	Provider string
	Model    string // empty unless the API names the model in its path

	anyVendor  bool // the path also serves models of other APIs
	anyService bool // the host is unknown, and the path is one that any service might have
}

// Recognize reports whether a POST to u is a call to a model.
func Recognize(u *url.URL) (Route, bool) {
	r := byPath(strings.TrimSuffix(u.Path, "/"), u.RawQuery)
	if r.API == "" {
		return Route{}, false
	}
	if known := cmp.Or(byHost(strings.ToLower(u.Hostname())), byPort(u.Port())); known != "" {
		r.Provider, r.anyService = known, false
	}
	return r, true
}

// Carries reports whether a request with this body speaks the route's API.
func (r Route) Carries(body []byte) bool {
	return !r.anyVendor || bytes.Contains(body, []byte(`"anthropic_version"`))
}

// Doubts reports whether a request with this body, such as a text message or
// the answers to a survey, may only share its path with the route's API.
func (r Route) Doubts(body []byte) bool {
	if !r.anyService || len(body) <= len("{}") {
		return false
	}
	has := func(key string) bool { return bytes.Contains(body, []byte(key)) }
	return !has(`"model"`) || !has(`"messages"`) && !has(`"input"`)
}

// PricedByPath reports whether the path's model has rates of its own, which the
// response's name for it would lose. So it is with Bedrock's global profiles.
func (r Route) PricedByPath() bool { return strings.HasPrefix(r.Model, "global.anthropic.") }

func byPath(path, query string) Route {
	last := lastSegment(path)
	model, method, _ := strings.Cut(last, ":")
	has := func(part string) bool { return strings.Contains(path, part) }
	ends := func(suffix string) bool { return strings.HasSuffix(path, suffix) }

	openAI, google := "openai", "gemini"
	if has("/openai/deployments/") || has("/openai/responses") || strings.Contains(query, "api-version=") {
		openAI = "azure"
	}
	if has("/publishers/") || has("/locations/") {
		google = "vertex_ai"
	}
	switch {
	case ends("/v1/messages"):
		return Route{API: provider.AnthropicMessages, Provider: "anthropic", anyService: true}
	case ends("/chat/completions"):
		return Route{API: provider.OpenAIChat, Provider: openAI}
	case ends("/responses"), ends("/responses/compact"):
		return Route{API: provider.OpenAIResponses, Provider: openAI, anyService: true}
	case method == "generateContent", method == "streamGenerateContent":
		return Route{API: provider.Gemini, Provider: google, Model: model}
	case (method == "rawPredict" || method == "streamRawPredict") && has("/publishers/anthropic/models/") && model != "count-tokens":
		return Route{API: provider.AnthropicMessages, Provider: google, Model: model}
	case (last == "invoke" || last == "invoke-with-response-stream") && has("/model/"):
		// Of an ARN this leaves the resource's id, without the account's.
		model = lastSegment(strings.TrimSuffix(path, "/"+last))
		return Route{API: provider.AnthropicMessages, Provider: "bedrock", Model: model, anyVendor: !strings.Contains(model, "claude")}
	}
	return Route{}
}

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// byHost returns "" for an unknown host, whose name may be private.
func byHost(host string) string {
	switch {
	case strings.HasSuffix(host, "aiplatform.googleapis.com"), strings.HasPrefix(host, "aiplatform.") && strings.HasSuffix(host, ".googleapis.com"):
		return "vertex_ai"
	case strings.Contains(host, "bedrock") && (strings.HasSuffix(host, ".amazonaws.com") || strings.HasSuffix(host, ".api.aws")):
		return "bedrock"
	}
	for _, known := range domains {
		if rest, ok := strings.CutSuffix(host, known.domain); ok && (rest == "" || strings.HasSuffix(rest, ".")) {
			return known.provider
		}
	}
	return ""
}

// byPort knows the local servers that have a port of their own. They serve open
// models under names that the API's vendor has a price for.
func byPort(port string) string {
	switch port {
	case "11434":
		return "ollama"
	case "1234":
		return "lm_studio"
	}
	return ""
}

var domains = []struct{ domain, provider string }{
	{"anthropic.com", "anthropic"},
	{"openai.com", "openai"},
	{"generativelanguage.googleapis.com", "gemini"},
	{"openai.azure.com", "azure"},
	{"openai.azure.us", "azure"},
	{"openai.azure.cn", "azure"},
	{"ai.azure.com", "azure"},
	{"cognitiveservices.azure.com", "azure"},
	{"api.cognitive.microsoft.com", "azure"},
	{"cerebras.ai", "cerebras"},
	{"deepseek.com", "deepseek"},
	{"fireworks.ai", "fireworks"},
	{"githubcopilot.com", "github-copilot"},
	{"groq.com", "groq"},
	{"huggingface.co", "huggingface"},
	{"mistral.ai", "mistral"},
	{"moonshot.ai", "moonshot"},
	{"openrouter.ai", "openrouter"},
	{"perplexity.ai", "perplexity"},
	{"together.ai", "together_ai"},
	{"together.xyz", "together_ai"},
	{"x.ai", "xai"},
}
