package logs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/runtally/runtally/go/usage/internal/jsonwatch"
	"github.com/runtally/runtally/go/usage/provider"
	"github.com/runtally/runtally/spec"
)

// claudeLine is all that is taken from a line of Claude Code.
type claudeLine struct {
	session, agent string
	own            claudeEntry
	// A progress line repeats an entry of a subagent.
	wrapped      claudeEntry
	wrappedAgent string
}

type claudeEntry struct {
	kind, id, model string
	hasRequestID    bool
	at              time.Time
	hasBadCount     bool

	usage   claudeUsage
	tier    string
	isFast  bool
	advice  []claudeUsage // each is a call of its own, to another model
	blocks  []claudeBlock // tool uses and results
	inUsage claudeUsage   // the iteration that is being read
	inBlock claudeBlock
}

type claudeUsage struct {
	kind, model string
	tokens
	cacheWrite1h count
}

type claudeBlock struct {
	isUse, isResult, failed bool
	id                      spec.ID
	name                    string
}

func claudeFormat() *format[claudeLine, claudeParser] {
	fields := jsonwatch.Paths[claudeLine]{
		"sessionId":    func(l *claudeLine, v value) { l.session = v.Text() },
		"agentId":      func(l *claudeLine, v value) { l.agent = v.Text() },
		"data.agentId": func(l *claudeLine, v value) { l.wrappedAgent = v.Text() },
	}
	for path, read := range claudeEntryFields() {
		fields[path] = func(l *claudeLine, v value) { read(&l.own, v) }
		fields["data.message."+path] = func(l *claudeLine, v value) { read(&l.wrapped, v) }
	}
	return &format[claudeLine, claudeParser]{
		fields: jsonwatch.Compile(fields),
		start: func(path string) *claudeParser {
			return &claudeParser{Session: spec.ID(fmt.Sprintf("id-%x", fingerprintOf(filepath.Base(path)))), Waiting: map[spec.ID]claudeToolUse{}}
		},
		take:  (*claudeParser).take,
		reset: func(l *claudeLine) { *l = claudeLine{own: claudeEntry{blocks: l.own.blocks[:0]}} },
	}
}

// claudeEntryFields is the allowlist: no other value is looked at.
func claudeEntryFields() jsonwatch.Paths[claudeEntry] {
	fields := jsonwatch.Paths[claudeEntry]{
		"type":          func(e *claudeEntry, v value) { e.kind = v.Text() },
		"timestamp":     func(e *claudeEntry, v value) { e.at = parseTime(v.Excerpt()) },
		"requestId":     func(e *claudeEntry, v value) { e.hasRequestID = v.Filled },
		"message.id":    func(e *claudeEntry, v value) { e.id = v.Text() },
		"message.model": func(e *claudeEntry, v value) { e.model = v.Text() },

		"message.usage.service_tier":       func(e *claudeEntry, v value) { e.tier = v.Text() },
		"message.usage.speed":              func(e *claudeEntry, v value) { e.isFast = v.Text() == "fast" },
		"message.usage.iterations[].type":  func(e *claudeEntry, v value) { e.inUsage.kind = v.Text() },
		"message.usage.iterations[].model": func(e *claudeEntry, v value) { e.inUsage.model = v.Text() },
		"message.usage.iterations[]": func(e *claudeEntry, _ value) {
			if e.inUsage.kind == "advisor_message" {
				e.advice = append(e.advice, e.inUsage)
			}
			e.inUsage = claudeUsage{}
		},

		"message.content[].type": func(e *claudeEntry, v value) {
			e.inBlock.isUse, e.inBlock.isResult = string(v.Excerpt()) == "tool_use", string(v.Excerpt()) == "tool_result"
		},
		"message.content[].id":          func(e *claudeEntry, v value) { e.inBlock.id = spec.CleanID(v.Text()) },
		"message.content[].tool_use_id": func(e *claudeEntry, v value) { e.inBlock.id = spec.CleanID(v.Text()) },
		"message.content[].name":        func(e *claudeEntry, v value) { e.inBlock.name = v.Text() },
		"message.content[].is_error":    func(e *claudeEntry, v value) { e.inBlock.failed = v.True() },
		"message.content[]": func(e *claudeEntry, _ value) {
			if b := e.inBlock; b.id != "" && (b.isUse || b.isResult) {
				e.blocks = append(e.blocks, b)
			}
			e.inBlock = claudeBlock{}
		},
	}
	for name, field := range map[string]func(*claudeUsage) *count{
		"input_tokens":                             func(u *claudeUsage) *count { return &u.input },
		"output_tokens":                            func(u *claudeUsage) *count { return &u.output },
		"cache_read_input_tokens":                  func(u *claudeUsage) *count { return &u.cacheRead },
		"cache_creation_input_tokens":              func(u *claudeUsage) *count { return &u.cacheWrite },
		"cache_creation.ephemeral_1h_input_tokens": func(u *claudeUsage) *count { return &u.cacheWrite1h },
	} {
		fields["message.usage."+name] = func(e *claudeEntry, v value) { e.hasBadCount = !field(&e.usage).read(v) || e.hasBadCount }
		fields["message.usage.iterations[]."+name] = func(e *claudeEntry, v value) { e.hasBadCount = !field(&e.inUsage).read(v) || e.hasBadCount }
	}
	return fields
}

// claudeParser gathers the calls and tool calls of one file.
type claudeParser struct {
	// Session is the latest that a line named.
	Session spec.ID `json:"session"`
	// Asked is the time of the latest prompt or tool result.
	Asked   time.Time                 `json:"asked,omitzero"`
	Waiting map[spec.ID]claudeToolUse `json:"waiting"`

	items  []claudeItem
	latest claudeItem // of the calls
}

type claudeToolUse struct {
	toolUse
	Run   spec.ID     `json:"run"`
	Print fingerprint `json:"print"`
}

// claudeItem is a call or a tool call, and the session or subagent whose line showed it.
type claudeItem struct {
	run   spec.ID
	print fingerprint
	call  *claudeCall
	tool  *spec.ToolCall
}

type claudeCall struct {
	spec.Call
	// asked and answered are when its prompt and its last line were written.
	asked, answered time.Time
	usage           claudeUsage // which Call points into
}

// The API's ids are unique, and need no namespace. A gateway's hold within a session.

func claudeCallPrint(namespace, id spec.ID) fingerprint {
	return fingerprintOf("call", string(namespace), string(id))
}

func claudeToolPrint(namespace, id spec.ID) fingerprint {
	return fingerprintOf("tool", string(namespace), string(id))
}

func (p *claudeParser) take(line *claudeLine) error {
	if line.session != "" && line.session != string(p.Session) {
		p.Session = spec.CleanID(line.session)
	}
	entry, agent, asked := &line.own, line.agent, p.Asked
	if entry.kind == "progress" {
		entry, agent, asked = &line.wrapped, cmp.Or(line.wrappedAgent, agent), time.Time{}
		entry.at = cmp.Or(entry.at, line.own.at)
	}
	switch {
	case entry.model == "<synthetic>": // a notice that Claude Code wrote itself
	case entry.kind == "assistant":
		if err := faultOf(entry.at, entry.hasBadCount); err != nil {
			return err
		}
		if entry.id == "" {
			return errNoID
		}
		run := p.Session
		if agent != "" {
			run = spec.CleanID(string(run + subagentInfix + spec.CleanID(agent)))
		}
		p.takeAnswer(entry, run, asked)
	case entry.kind == "user" && !entry.at.IsZero():
		if entry == &line.own {
			p.Asked = entry.at
		}
		p.takeResults(entry)
	}
	return nil
}

func (p *claudeParser) takeAnswer(e *claudeEntry, run spec.ID, asked time.Time) {
	var namespace spec.ID
	if !e.hasRequestID {
		namespace = p.Session
	}
	if asked.IsZero() || asked.After(e.at) {
		asked = e.at
	}
	add := func(id spec.ID, usage claudeUsage) {
		// Each block of an answer has a line, so this may be the latest call again.
		if print := claudeCallPrint(namespace, id); p.latest.print != print || p.latest.run != run {
			p.latest = claudeItem{run: run, print: print, call: &claudeCall{Call: spec.Call{AttemptID: id, StartedAt: e.at}, asked: asked}}
			p.items = append(p.items, p.latest)
			p.latest.call.count(usage, e)
		} else if usage.total() > p.latest.call.usage.total() {
			p.latest.call.count(usage, e)
		}
		p.latest.call.answered = e.at
	}
	e.usage.model = e.model
	add(spec.CleanID(e.id), e.usage)
	for i, advice := range e.advice {
		add(spec.CleanID(fmt.Sprintf("%s:advisor-%d", e.id, i+1)), advice)
	}
	for _, block := range e.blocks {
		if block.isUse && p.Waiting[block.id].Name == "" {
			p.Waiting[block.id] = claudeToolUse{toolUse{spec.CleanLabel(block.name), e.at}, run, claudeToolPrint(namespace, block.id)}
		}
	}
}

func (u *claudeUsage) total() int64 { return u.input.N + u.output.N + u.cacheRead.N + u.cacheWrite.N }

func (c *claudeCall) count(usage claudeUsage, e *claudeEntry) {
	c.usage = usage
	c.Model, c.TerminalReason, c.Tokens = spec.CleanModel(usage.model), spec.CallCompleted, c.usage.spec()
	// The log does not say who served a call. Through a gateway, that can be anyone.
	if c.Provider = "unknown"; strings.Contains(strings.ToLower(usage.model), "claude") {
		c.Provider = "anthropic"
	}
	hour := &c.usage.cacheWrite1h
	c.TokensDisagree = usage.cacheWrite.Known && hour.N > usage.cacheWrite.N
	*hour = count{min(hour.N, usage.cacheWrite.N), hour.Known && usage.cacheWrite.Known}
	c.CacheWrite1hTokens = hour.orNull()
	if c.ServiceTier = provider.Tier(e.tier); e.isFast { // billed above every listed tier
		c.ServiceTier = new(spec.TierOther)
	}
}

func (p *claudeParser) takeResults(e *claudeEntry) {
	for _, block := range e.blocks {
		if use, ok := p.Waiting[block.id]; ok && block.isResult {
			delete(p.Waiting, block.id)
			p.items = append(p.items, claudeItem{run: use.Run, print: use.Print, tool: use.finish(block.id, e.at, block.failed)})
		}
	}
}
