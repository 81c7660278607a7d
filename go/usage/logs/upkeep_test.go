package logs

import (
	"strings"
	"testing"

	"github.com/runtally/runtally/go/usage/store"
	"github.com/runtally/runtally/spec"
)

func TestAPrunedSessionThatIsResumedGoesOnInAnotherRun(t *testing.T) {
	for source, lines := range map[Source][2]string{
		ClaudeCode: {answer{session: "s", id: "m1", second: 1, output: 1}.line(), answer{session: "s", id: "m2", second: 99, output: 2}.line()},
		Codex:      {meta("s", "") + tokenCount(1, 1, 1), tokenCount(99, 3, 2)},
	} {
		f := newFixture(t, source)
		f.write("s.jsonl", lines[0])
		f.run()
		must(f.db.Prune(t.Context(), at(50)))
		f.append("s.jsonl", lines[1])
		f.want("new calls", f.run().Calls, 1)
		f.want("runs", f.outputs(), map[spec.ID]string{"s:part-2": "2"})
		f.want("start", f.detail("s:part-2").Row.StartedAt, at(99))

		f.runWith(Options{Restore: true})
		f.want("restored", f.outputs(), map[spec.ID]string{"s": "1", "s:part-2": "2"})
	}
}

func TestCallsThatCameInAnExportAreNotImportedAgain(t *testing.T) {
	for _, viaGateway := range []bool{false, true} {
		history := func(session string) string {
			return answer{session: session, id: "m1", tool: "Read", output: 1, viaGateway: viaGateway}.line() + toolResult(session, "m1", 1, false)
		}
		// A gateway's ids hold only within a session, so there the copy is a subagent's.
		copied, run := history("b"), spec.ID("b")
		next := answer{session: "b", id: "m2", second: 2, output: 2}
		if viaGateway {
			copied, run = strings.ReplaceAll(history("a"), `"agentId":""`, `"agentId":"x"`), "a:agent-x"
			next.session, next.agent = "a", "x"
		}
		old, f := newFixture(t, ClaudeCode), newFixture(t, ClaudeCode)
		old.write("a.jsonl", history("a"))
		old.run()
		must(f.db.Ingest(t.Context(), strings.NewReader(old.export()), store.IngestOptions{}))
		f.write("b.jsonl", copied, next.line())
		f.run()
		f.want("runs", f.outputs(), map[spec.ID]string{"a": "1 Read", run: "2"})
	}
}
