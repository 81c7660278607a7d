package usage_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/runtally/runtally/go/event"
	"github.com/runtally/runtally/go/usage"
	"github.com/runtally/runtally/go/usage/provider"
	"github.com/runtally/runtally/spec"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"model":"example-model","usage":{"prompt_tokens":1200,"completion_tokens":80}}`)
	}))
	defer server.Close()

	rec := usage.NewRecorder()
	defer rec.Close()
	client := usage.Client(nil) // give this to a provider's SDK

	ctx, run := rec.Start(context.Background(), usage.Agent("researcher"))
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/v1/chat/completions", strings.NewReader(`{}`))
	resp, err := client.Do(req)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)

	summary := run.Finish(err)
	fmt.Println(summary.Calls[0].Model, usage.FormatTokens(summary.Totals.InputTokens))
	// Output: example-model 1,200
}

func ExampleStartCall() {
	rec := usage.NewRecorder(usage.WithSubscriber(usage.SubscriberFunc(func(ev event.Event) {
		fmt.Println(ev.EventDescriptor().Type)
	})))
	defer rec.Close()
	ctx, run := rec.Start(context.Background())
	defer run.End(nil)

	_, call := usage.StartCall(ctx, "local", "qwen3-32b")
	call.Retry(spec.RetryAuthRefresh, 0, nil)
	call.Report(provider.Usage{Tokens: spec.Tokens{InputTokens: new(int64(70)), OutputTokens: new(int64(14))}})
	call.Finish(nil)

	usage.StartTool(ctx, "search").Finish(nil)
	// Output:
	// model_retry
	// llm_call
	// tool_call
	// run_usage_summary
}

func ExampleFooterDetails() {
	summary := &spec.RunUsageSummary{DurationMS: 4250, TerminalReason: spec.RunCompleted, Calls: []spec.Call{
		{Tokens: spec.Tokens{InputTokens: new(int64(1500)), OutputTokens: new(int64(290))}},
	}}
	summary.RollUp()
	fmt.Println(usage.FooterDetails(summary))
	// Output:
	// 4.3 s · 1,790 tokens · 1 call
	//   Run time              4.3 s
	//   Model calls               1
	//   Input                 1,500
	//   Output                  290
	//   Estimated cost  Unavailable
}
