// Package usage records what an agent's runs did, took and cost, without their
// content.
//
// Make one [Recorder], give a provider's SDK the [Client], and start a run:
//
//	rec := usage.NewRecorder(usage.WithSubscriber(usage.JSONLines(os.Stdout)))
//	defer rec.Close()
//	claude := anthropic.NewClient(option.WithHTTPClient(usage.Client(nil)))
//
//	func answer(ctx context.Context) (err error) {
//		ctx, run := rec.Start(ctx, usage.Agent("researcher"))
//		defer run.End(&err)
//		_, err = claude.Messages.New(ctx, params)
//		return err
//	}
//
// Every call made with the run's context is recorded, with its retries, and
// the run closes with exactly one summary. [StartTool] records a tool, and
// [StartCall] a call that does not go through the Client.
//
// Recording never changes the host's outcome and never waits for a subscriber.
// Everything here is safe for parallel use. Without a run in the context, or
// with a nil Recorder, it all does nothing, so libraries can call it freely.
package usage
