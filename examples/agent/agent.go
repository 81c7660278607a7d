package main

import (
	"context"

	"github.com/runtally/runtally/go/usage"
)

const maxTurns = 8

type tool func(ctx context.Context, item string) (string, error)

type agent struct {
	name, model string
	tools       map[string]tool
	api         *messagesAPI
	rec         *usage.Recorder
}

// answer is one run, which ends with one summary whatever happens in it.
func (a *agent) answer(ctx context.Context, question string) (_ string, err error) {
	ctx, run := a.rec.Start(ctx, usage.Agent(a.name))
	defer run.End(&err)
	return a.loop(ctx, question)
}

// loop asks the model, and runs the tools it calls, until it gives an answer.
func (a *agent) loop(ctx context.Context, question string) (string, error) {
	req := request{
		Model:        a.model,
		CacheControl: map[string]string{"type": "ephemeral"},
		Messages:     []message{{"user", []block{{Type: "text", Text: question}}}},
	}
	for name := range a.tools {
		req.Tools = append(req.Tools, block{Name: name})
	}
	for range maxTurns {
		reply, err := a.api.send(ctx, req) // recorded by the client
		if err != nil {
			return "", err
		}
		if reply.Type == "text" {
			return reply.Text, nil
		}

		use := usage.StartTool(ctx, reply.Name)
		result, err := a.tools[reply.Name](ctx, reply.Input["item"])
		use.Finish(err)
		if err != nil {
			result = err.Error()
		}
		req.Messages = append(req.Messages,
			message{"assistant", []block{reply}},
			message{"user", []block{{Type: "tool_result", Content: result}}})
	}
	return "", usage.ErrMaxTurns
}
