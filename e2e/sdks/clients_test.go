package sdks

import (
	"context"
	"net/http"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"
)

// canary is planted in prompts, URLs, headers, answers and error messages.
const canary = "CANARY-7f3a"

// A client makes one call through an official SDK, which tries three times at
// most. It streams if onText is set, and stops early if that returns false.
type client func(ctx context.Context, hc *http.Client, baseURL string, onText func(string) bool) (string, error)

// An sdk is a client, and the wire format that it expects.
type sdk struct {
	name, provider string
	call           client
	wire           wire
}

var sdks = []sdk{
	{"anthropic", "anthropic", claude(anthropicoption.WithAPIKey(canary)), anthropicWire},
	{"anthropic on Bedrock", "bedrock", claude(bedrock.WithConfig(aws.Config{
		Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider(canary, canary, ""),
	})), bedrockWire},
	{"openai chat", "openai", chat(""), chatWire},
	{"openai chat on Azure", "azure", chat("/openai/deployments/" + canary), chatWire},
	{"openai responses", "openai", respond, responsesWire},
	{"genai", "gemini", gemini(genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: canary}), geminiWire},
	{"genai on Vertex", "vertex_ai", gemini(genai.ClientConfig{Backend: genai.BackendVertexAI, Project: canary, Location: "us-east5"}), geminiWire},
}

type stream[T any] interface {
	Next() bool
	Current() T
	Err() error
	Close() error
}

func collect[T any](s stream[T], onText func(string) bool, textOf func(T) string) (all string, _ error) {
	defer s.Close()
	for s.Next() {
		text := textOf(s.Current())
		if all += text; text != "" && !onText(text) {
			break
		}
	}
	return all, s.Err()
}

func claude(auth anthropicoption.RequestOption) client {
	return func(ctx context.Context, hc *http.Client, baseURL string, onText func(string) bool) (string, error) {
		c := anthropic.NewClient(anthropicoption.WithoutEnvironmentDefaults(), auth, anthropicoption.WithBaseURL(baseURL), anthropicoption.WithHTTPClient(hc))
		params := anthropic.MessageNewParams{
			Model: "claude-asked", MaxTokens: 100,
			System:   []anthropic.TextBlockParam{{Text: canary, CacheControl: anthropic.NewCacheControlEphemeralParam()}},
			Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(canary))},
		}
		if onText != nil {
			return collect(c.Messages.NewStreaming(ctx, params), onText, func(e anthropic.MessageStreamEventUnion) string { return e.Delta.Text })
		}
		message, err := c.Messages.New(ctx, params)
		if err != nil {
			return "", err
		}
		return message.Content[0].Text, nil
	}
}

func openAI(hc *http.Client, baseURL string) openai.Client {
	return openai.NewClient(openaioption.WithAPIKey(canary), openaioption.WithBaseURL(baseURL), openaioption.WithHTTPClient(hc), openaioption.WithQuery("q", canary))
}

func chat(path string) client {
	return func(ctx context.Context, hc *http.Client, baseURL string, onText func(string) bool) (string, error) {
		c := openAI(hc, baseURL+path)
		params := openai.ChatCompletionNewParams{Model: "gpt-asked", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(canary)}}
		if onText != nil {
			params.StreamOptions.IncludeUsage = openai.Bool(true)
			return collect(c.Chat.Completions.NewStreaming(ctx, params), onText, func(chunk openai.ChatCompletionChunk) string {
				if len(chunk.Choices) == 0 {
					return ""
				}
				return chunk.Choices[0].Delta.Content
			})
		}
		completion, err := c.Chat.Completions.New(ctx, params)
		if err != nil {
			return "", err
		}
		return completion.Choices[0].Message.Content, nil
	}
}

func respond(ctx context.Context, hc *http.Client, baseURL string, onText func(string) bool) (string, error) {
	c := openAI(hc, baseURL)
	params := responses.ResponseNewParams{Model: "gpt-asked", Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(canary)}}
	if onText != nil {
		return collect(c.Responses.NewStreaming(ctx, params), onText, func(e responses.ResponseStreamEventUnion) string { return e.Delta })
	}
	response, err := c.Responses.New(ctx, params)
	if err != nil {
		return "", err
	}
	return response.OutputText(), nil
}

func gemini(base genai.ClientConfig) client {
	return func(ctx context.Context, hc *http.Client, baseURL string, onText func(string) bool) (all string, _ error) {
		config, delay := base, (5 * time.Millisecond).Seconds()
		config.HTTPClient = hc // which also keeps Vertex from looking for credentials
		config.HTTPOptions = genai.HTTPOptions{
			BaseURL:      baseURL,
			RetryOptions: &genai.HTTPRetryOptions{Attempts: new(int32(3)), InitialDelay: &delay, Jitter: new(0.0)},
		}
		c, err := genai.NewClient(ctx, &config)
		if err != nil {
			return "", err
		}
		if onText == nil {
			response, err := c.Models.GenerateContent(ctx, "gemini-asked", genai.Text(canary), nil)
			if err != nil {
				return "", err
			}
			return response.Text(), nil
		}
		for response, err := range c.Models.GenerateContentStream(ctx, "gemini-asked", genai.Text(canary), nil) {
			if err != nil {
				return all, err
			}
			if all += response.Text(); response.Text() != "" && !onText(response.Text()) {
				break
			}
		}
		return all, nil
	}
}
