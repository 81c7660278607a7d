package logs

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/runtally/runtally/go/usage/internal/jsonwatch"
	"github.com/runtally/runtally/go/usage/provider"
	"github.com/runtally/runtally/spec"
)

// codexLine is all that is taken from a line of a Codex rollout.
type codexLine struct {
	kind, payloadKind string
	at                time.Time

	id, forkedFrom, spawnedBy, provider string
	model, tier                         string
	hasTier                             bool

	total, last, recorded  codexUsage
	hasBadCount            bool
	responseID, compaction string

	callID, toolName string
	toolFailed       bool
}

// codexUsage is as Codex counts: Input includes the cache's share, and Output the reasoning.
type codexUsage struct {
	Input      count `json:"input,omitzero"`
	Cached     count `json:"cached,omitzero"`
	CacheWrite count `json:"cache_write,omitzero"`
	Output     count `json:"output,omitzero"`
	Reasoning  count `json:"reasoning,omitzero"`
}

func (u *codexUsage) counts() [5]*count {
	return [...]*count{&u.Input, &u.Cached, &u.CacheWrite, &u.Output, &u.Reasoning}
}

// numbers does not tell an absent count from 0, as a newer Codex adds fields to what it copies.
func (u codexUsage) numbers() [5]int64 {
	return [...]int64{u.Input.N, u.Cached.N, u.CacheWrite.N, u.Output.N, u.Reasoning.N}
}

// codexFormat holds the allowlist: no other value is looked at.
func codexFormat() *format[codexLine, codexParser] {
	fields := jsonwatch.Paths[codexLine]{
		"type":         func(l *codexLine, v value) { l.kind = v.Text() },
		"timestamp":    func(l *codexLine, v value) { l.at = parseTime(v.Excerpt()) },
		"payload.type": func(l *codexLine, v value) { l.payloadKind = v.Text() },

		"payload.id":             func(l *codexLine, v value) { l.id = v.Text() },
		"payload.forked_from_id": func(l *codexLine, v value) { l.forkedFrom = v.Text() },
		"payload.model_provider": func(l *codexLine, v value) { l.provider = v.Text() },
		"payload.model":          func(l *codexLine, v value) { l.model = v.Text() },

		"payload.source.subagent.thread_spawn.parent_thread_id": func(l *codexLine, v value) { l.spawnedBy = v.Text() },
		"payload.thread_settings.service_tier":                  func(l *codexLine, v value) { l.tier, l.hasTier = v.Text(), true },

		"payload.response_id":            func(l *codexLine, v value) { l.responseID = v.Text() },
		"payload.compaction_response_id": func(l *codexLine, v value) { l.compaction = v.Text() },

		"payload.call_id": func(l *codexLine, v value) { l.callID = v.Text() },
		"payload.name":    func(l *codexLine, v value) { l.toolName = v.Text() },
		"payload.output":  func(l *codexLine, v value) { l.toolFailed = commandFailed(v.Excerpt()) },
	}
	for i, name := range []string{"input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens", "reasoning_output_tokens"} {
		for path, usage := range map[string]func(*codexLine) *codexUsage{
			"payload.info.total_token_usage.": func(l *codexLine) *codexUsage { return &l.total },
			"payload.info.last_token_usage.":  func(l *codexLine) *codexUsage { return &l.last },
			"payload.usage.":                  func(l *codexLine) *codexUsage { return &l.recorded },
		} {
			fields[path+name] = func(l *codexLine, v value) { l.hasBadCount = !usage(l).counts()[i].read(v) || l.hasBadCount }
		}
	}
	idInName := regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	return &format[codexLine, codexParser]{
		fields: jsonwatch.Compile(fields),
		start: func(path string) *codexParser {
			name := strings.TrimSuffix(filepath.Base(path), compressedSuffix)
			id := cmp.Or(idInName.FindString(name), fmt.Sprintf("id-%x", fingerprintOf(name)))
			// Codex had no other provider before it began to name it.
			return &codexParser{ID: spec.ID(id), Provider: "openai", Model: spec.CleanModel(""), Waiting: map[spec.ID]toolUse{}}
		},
		take:  (*codexParser).take,
		reset: func(l *codexLine) { *l = codexLine{} },
	}
}

// commandFailed looks for an exit code other than 0 in what Codex writes around
// a command's output, as a rollout has no status of a tool call. The text is
// still escaped.
func commandFailed(output []byte) bool {
	if bytes.HasPrefix(output, []byte(`{\"output\":`)) {
		const key = `\"metadata\":{\"exit_code\":`
		at := bytes.LastIndex(output, []byte(key))
		return at >= 0 && !bytes.HasPrefix(output[at+len(key):], []byte("0"))
	}
	header, _, hasHeader := bytes.Cut(output[:min(len(output), 256)], []byte(`\nOutput:`))
	for line := range bytes.SplitSeq(header, []byte(`\n`)) {
		for _, label := range []string{"Process exited with code ", "Exit code: "} {
			if code, ok := bytes.CutPrefix(line, []byte(label)); ok && hasHeader {
				return string(code) != "0"
			}
		}
	}
	return false
}

// codexParser gathers the calls and tool calls of one rollout.
type codexParser struct {
	// These come from the first session_meta. Later ones are a parent's.
	ID         spec.ID    `json:"id"`
	HasMeta    bool       `json:"has_meta"`
	Parent     spec.ID    `json:"parent,omitempty"`
	IsSubagent bool       `json:"is_subagent,omitempty"`
	Provider   spec.Label `json:"provider"`
	Began      time.Time  `json:"began,omitzero"`

	Model spec.Label        `json:"model"`
	Tier  *spec.ServiceTier `json:"tier,omitempty"`
	Total codexUsage        `json:"total,omitzero"`
	// Round counts the times that the totals started again, or were missing.
	// Within a round they only grow, so no two of its calls are alike.
	Round int `json:"round,omitempty"`
	// Copying is true until a fork shows a call that its parent does not have.
	Copying bool `json:"copying,omitempty"`
	// Recorded holds the responses that no token_count has covered so far.
	Recorded map[spec.ID]codexUsage `json:"recorded,omitempty"`
	Waiting  map[spec.ID]toolUse    `json:"waiting"`

	found []codexItem
}

// codexItem is a call or a tool call.
type codexItem struct {
	print fingerprint
	// isCounted is true for a token_count. Only those tell where a fork's copy ends.
	isCounted bool
	call      *codexCall
	tool      *spec.ToolCall
}

type codexCall struct {
	spec.Call
	counts tokens // which Call points into
}

const roundInfix = ":round-"

// codexCallPrint leaves the round out, as a fork may copy only the end of a history.
func codexCallPrint(id spec.ID) fingerprint {
	name, _, _ := strings.Cut(string(id), roundInfix)
	return fingerprintOf("call", name)
}

func codexToolPrint(id spec.ID) fingerprint { return fingerprintOf("tool", string(id)) }

func (p *codexParser) take(line *codexLine) error {
	kind := line.kind
	if kind == "event_msg" || kind == "response_item" {
		kind = line.payloadKind
	}
	switch kind {
	case "session_meta":
		p.takeMeta(line)
	case "turn_context":
		if line.model != "" {
			p.Model = spec.CleanModel(line.model)
		}
	case "thread_settings_applied":
		if line.hasTier {
			p.Tier = provider.Tier(line.tier)
		}
	case "token_count", "token_usage_record", "compacted":
		if err := faultOf(line.at, line.hasBadCount); err != nil {
			return err
		}
		p.takeUsage(kind, line)
	case "function_call", "custom_tool_call", "local_shell_call":
		if line.callID != "" && !line.at.IsZero() {
			p.Waiting[spec.CleanID(line.callID)] = toolUse{spec.CleanLabel(cmp.Or(line.toolName, strings.TrimSuffix(kind, "_call"))), line.at}
		}
	case "function_call_output", "custom_tool_call_output":
		id := spec.CleanID(line.callID)
		if use, ok := p.Waiting[id]; ok {
			delete(p.Waiting, id)
			p.found = append(p.found, codexItem{print: codexToolPrint(id), tool: use.finish(id, line.at, line.toolFailed)})
		}
	}
	return nil
}

func (p *codexParser) takeMeta(line *codexLine) {
	if p.HasMeta {
		return
	}
	p.HasMeta, p.Began = true, line.at
	p.ID = spec.CleanID(cmp.Or(line.id, string(p.ID)))
	p.Provider = spec.CleanModel(cmp.Or(line.provider, string(p.Provider))) // which also cuts a URL down
	if parent := cmp.Or(line.forkedFrom, line.spawnedBy); parent != "" && spec.CleanID(parent) != p.ID {
		p.Parent, p.IsSubagent, p.Copying = spec.CleanID(parent), line.spawnedBy != "", true
	}
}

func (p *codexParser) takeUsage(kind string, line *codexLine) {
	switch kind {
	case "token_count":
		p.takeCount(line)
	case "token_usage_record":
		if p.Recorded == nil {
			p.Recorded = map[spec.ID]codexUsage{}
		}
		p.Recorded[spec.CleanID(line.responseID)] = line.recorded
	case "compacted":
		// A remote compaction is the one call that gets no token_count.
		id := spec.CleanID(line.compaction)
		if usage := p.Recorded[id]; line.compaction != "" && usage.numbers() != [5]int64{} {
			delete(p.Recorded, id)
			p.addCall(id, line.at, usage, false)
		}
	}
}

func (p *codexParser) takeCount(line *codexLine) {
	usage, goesOn := line.last, false
	if before := p.Total; line.total != (codexUsage{}) {
		if p.Total = line.total; line.total.numbers() == before.numbers() {
			return
		}
		var growth codexUsage
		if growth, goesOn = line.total.since(before); usage == (codexUsage{}) {
			usage = growth
		}
	}
	if !goesOn {
		p.Round++
	}
	if usage.numbers() == [5]int64{} {
		return
	}
	// A call has no id, and keeps neither its time nor its place in a fork, so it is named after its counts.
	key := make([]byte, 0, 32)
	for _, numbers := range [...][5]int64{line.total.numbers(), usage.numbers()} {
		for _, n := range numbers {
			key = binary.AppendVarint(key, n)
		}
	}
	id := spec.ID("call-" + strconv.FormatUint(uint64(fingerprintOf(string(key))), 16))
	if p.Round > 0 {
		id += spec.ID(roundInfix + strconv.Itoa(p.Round))
	}
	p.addCall(id, line.at, usage, true)
	clear(p.Recorded)
}

// since returns the growth of totals, or all of them if they started again.
func (u codexUsage) since(before codexUsage) (growth codexUsage, goesOn bool) {
	growth = u
	for i, c := range growth.counts() {
		if c.Known && c.N < before.counts()[i].N {
			return u, false
		}
		*c = c.less(before.counts()[i].N)
	}
	return growth, true
}

func (p *codexParser) addCall(id spec.ID, at time.Time, u codexUsage, isCounted bool) {
	call := &codexCall{counts: tokens{
		input: u.Input.less(u.Cached.N + u.CacheWrite.N), cacheRead: u.Cached, cacheWrite: u.CacheWrite,
		output: u.Output.less(u.Reasoning.N), reasoning: u.Reasoning,
	}}
	call.Call = spec.Call{
		AttemptID: id, Provider: p.Provider, Model: p.Model, ServiceTier: p.Tier, StartedAt: at, TerminalReason: spec.CallCompleted,
		Tokens: call.counts.spec(), TokensDisagree: u.Cached.N+u.CacheWrite.N > u.Input.N || u.Reasoning.N > u.Output.N,
	}
	p.found = append(p.found, codexItem{print: codexCallPrint(id), isCounted: isCounted, call: call})
}
