package evolve

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/runtally/runtally/gen/model"
)

type planner struct {
	steps    map[[2]*model.Type]*model.Step
	orphans  map[*model.Step][]*model.Field // old fields that go nowhere
	covered  map[coverKey]bool
	problems model.Problems
}

type coverKey struct {
	step    *model.Step
	upgrade *model.Upgrade // the nearest one above it
}

func newPlanner() *planner {
	return &planner{steps: map[[2]*model.Type]*model.Step{}, orphans: map[*model.Step][]*model.Field{}, covered: map[coverKey]bool{}}
}

// step plans the migration between two structs. What is said on the old one
// counts only if they differ: it is meant for the version in which the type changes.
func (p *planner) step(from, to *model.Type) *model.Step {
	if s := p.steps[[2]*model.Type{from, to}]; s != nil {
		return s
	}
	s := &model.Step{From: from, To: to}
	p.steps[[2]*model.Type{from, to}] = s
	root := &model.Fill{}
	if from != to {
		p.setUpgrade(s)
		for _, set := range from.Sets {
			p.addSet(root, to, set)
		}
	}
	for _, f := range from.Fields {
		targets := f.To
		if targets == nil || from == to {
			if to.Field(f.Key) == nil {
				p.orphans[s] = append(p.orphans[s], f)
				continue
			}
			targets = []string{f.Key}
		} else if slices.Equal(targets, []string{"-"}) {
			continue
		}
		for _, target := range targets {
			fill := p.target(root, to, target, f.Pos)
			if fill != nil && fill.Source != nil {
				p.problems.Add(f.Pos, "filled-twice", fmt.Sprintf("both %s.%s and %s fill `%s`", from.Name, fill.Source.Name, f.Name, target),
					`send one of them elsewhere with a to tag, or drop it with to:"-"`)
			} else if fill != nil {
				fill.Source = f
			}
		}
	}
	s.Fills = p.finish(s, to, root)
	return s
}

func (p *planner) setUpgrade(s *model.Step) {
	up := s.From.Upgrade
	if s.Upgrade = up; up != nil && (up.Next == nil || !types.Identical(up.Next, s.To.Go)) {
		p.problems.Add(up.Pos, "bad-upgrade", fmt.Sprintf("%s.Upgrade does not take %s, which comes next", s.From.Name, s.To.Name),
			fmt.Sprintf("declare it as Upgrade(next *%s) error", s.To.Name))
	}
}

func (p *planner) addSet(root *model.Fill, to *model.Type, set model.Set) {
	fill := p.target(root, to, set.Target, set.Pos)
	if fill == nil {
		return
	}
	text, err := constant(fill.Field.Type, set.JSON)
	switch {
	case err != nil:
		p.problems.Add(set.Pos, "bad-set", fmt.Sprintf("the value for `%s` %v", set.Target, err), "write `//gen:set KEY JSON`, with quotes around a string")
		fill.Default = "null" // so that it is not also reported as unfilled
	case fill.Default != "":
		p.problems.Add(set.Pos, "filled-twice", fmt.Sprintf("`%s` is set twice", set.Target), "remove one")
	default:
		fill.Default = text
	}
}

// target returns the fill at a dotted path below parent, and makes it if need be.
func (p *planner) target(parent *model.Fill, t *model.Type, path string, pos token.Position) *model.Fill {
	key, rest := path, ""
	if t.Field(key) == nil {
		key, rest, _ = strings.Cut(path, ".")
	}
	field := t.Field(key)
	if field == nil {
		p.problems.Add(pos, "no-such-target", fmt.Sprintf("%s has no key `%s`", t.Name, key), "name a JSON key of the next version, with dots between nested keys")
		return nil
	}
	if rest != "" && field.Type.NonNull().Kind != model.Struct {
		p.problems.Add(pos, "no-such-target", fmt.Sprintf("`%s` is no struct, so it has no key `%s`", key, rest), "for the items of a list, put the tag or directive on the old item type")
		return nil
	}
	fill := fillOf(parent.Parts, field)
	if fill == nil {
		fill = &model.Fill{Field: field}
		parent.Parts = append(parent.Parts, fill)
	}
	if rest == "" {
		return fill
	}
	return p.target(fill, field.Type.NonNull(), rest, pos)
}

func fillOf(fills []*model.Fill, field *model.Field) *model.Fill {
	if i := slices.IndexFunc(fills, func(f *model.Fill) bool { return f.Field == field }); i >= 0 {
		return fills[i]
	}
	return nil
}

// finish orders the parts of parent, and decides how each gets its value.
func (p *planner) finish(s *model.Step, t *model.Type, parent *model.Fill) (fills []*model.Fill) {
	for _, field := range t.Fields {
		f := fillOf(parent.Parts, field)
		if f == nil {
			continue
		}
		f.Parts = p.finish(s, field.Type.NonNull(), f)
		if f.Source != nil {
			p.finishMove(s, f)
		}
		if f.Default != "" && len(f.Parts) > 0 {
			p.problems.Add(s.From.Pos, "filled-twice", fmt.Sprintf("`%s` is set both whole and in parts", field.Key), "set each of its keys instead")
		}
		// The one value that makes an optional struct exist is known to be there.
		if triggers := f.Triggers(); len(triggers) == 1 {
			for _, part := range f.Parts {
				part.Needed = part.Needed && part.Source != triggers[0]
			}
		}
		if f.Source != nil || f.Default != "" || len(f.Parts) > 0 {
			fills = append(fills, f)
		}
	}
	return fills
}

func (p *planner) finishMove(s *model.Step, f *model.Fill) {
	source, from, to := f.Source, f.Source.Type, f.Field.Type
	needsValue := f.Field.Required() && !to.Nullable() && f.Default == ""
	f.SkipsNull = from.Nullable() && (!to.Nullable() || f.Default != "" || len(f.Parts) > 0)
	// Go leaves out an optional 0, so where a value is needed, an absent one is that 0.
	f.SkipsZero = source.Optional() && !from.Nullable() && (!needsValue || !zeroIsValid(from) || len(source.In.Pointers()) > 0)
	f.Needed = needsValue && f.MayLack() && s.Upgrade == nil
	if f.SkipsNull && from.Kind == model.Pointer {
		from = from.Elem
	}

	var values *valueMap
	if source.Map != "" && s.From != s.To {
		values = p.parseMap(s.From, source)
	}
	name := s.From.Name + "." + source.Name
	switch f.Convert = p.convert(from, to, values); {
	case f.Convert == nil && source.To == nil && values == nil:
		p.orphans[s], f.Source = append(p.orphans[s], source), nil
	case f.Convert == nil:
		p.problems.Add(source.Pos, "incompatible", fmt.Sprintf("%s (%s) cannot become `%s` (%s)", name, from.Form(), f.Field.Key, to.Form()), convertCure)
		f.Convert = &model.Conversion{From: from, To: to}
	case f.Default != "" && !f.MayLack():
		p.problems.Add(source.Pos, "filled-twice", fmt.Sprintf("`%s` is filled both by %s and by //gen:set", f.Field.Key, name), `remove the directive, or drop the field with to:"-"`)
	case f.MayLack() && len(f.Moves()) > 0:
		p.problems.Add(source.Pos, "filled-twice", fmt.Sprintf("fields move into `%s`, and would be lost whenever %s has no value", f.Field.Key, name), "move them in an Upgrade method")
	}
}

const convertCure = `list its values in a map tag, or convert it in an Upgrade method`

func zeroIsValid(t *model.Type) bool {
	switch t.Kind {
	case model.Bool:
		return t.Allows("false")
	case model.Int, model.Float:
		return t.Allows("0")
	case model.String, model.Bytes:
		return t.Allows("")
	}
	return t.Kind == model.Map || t.Kind == model.List && t.Rules.MinItems == 0
}

// cover reports what a step would drop or invent. A struct around it may help:
// with the fills in extra, or with an Upgrade method.
func (p *planner) cover(s *model.Step, extra []*model.Fill, upgrades []*model.Upgrade) {
	at := coverKey{step: s}
	if len(upgrades) > 0 {
		at.upgrade = upgrades[len(upgrades)-1]
	}
	if len(extra) == 0 && p.covered[at] {
		return
	}
	p.covered[at] = p.covered[at] || len(extra) == 0
	if s.Upgrade != nil {
		upgrades = append(slices.Clip(upgrades), s.Upgrade)
	}
	for _, f := range p.orphans[s] {
		if slices.ContainsFunc(upgrades, func(up *model.Upgrade) bool { return up.Reads(f.Name) }) {
			continue
		}
		name := s.From.Name + "." + f.Name
		if same := s.To.Field(f.Key); same != nil {
			p.problems.Add(f.Pos, "incompatible", fmt.Sprintf("%s (%s) cannot become `%s` (%s)", name, f.Type.Form(), f.Key, same.Type.Form()), convertCure)
		} else {
			p.problems.Add(f.Pos, "field-dropped", fmt.Sprintf("%s goes nowhere: %s has no key `%s`", name, s.To.Name, f.Key),
				`move it with to:"KEY", drop it with to:"-", or read it in an Upgrade method`)
		}
	}
	p.coverFields(s, s.To, "", s.Fills, extra, upgrades)
}

func (p *planner) coverFields(s *model.Step, t *model.Type, prefix string, fills, extra []*model.Fill, upgrades []*model.Upgrade) {
	all := slices.Concat(fills, extra)
	for _, field := range t.Fields {
		own, outer := fillOf(fills, field), fillOf(extra, field)
		if own == nil {
			own, outer = outer, nil
		}
		var outerParts []*model.Fill
		if outer != nil {
			outerParts = outer.Parts
		}
		switch {
		case own == nil:
			reported := prefix == "" && slices.ContainsFunc(p.orphans[s], func(f *model.Field) bool { return f.Key == field.Key })
			if len(upgrades) == 0 && !reported && needsFill(field, all) {
				p.problems.Add(s.From.Pos, "field-unfilled", fmt.Sprintf("nothing in %s fills `%s%s`, which %s requires", s.From.Name, prefix, field.Key, s.To.Name),
					fmt.Sprintf("move a field there with to:\"%s%s\", add `//gen:set %[1]s%[2]s JSON`, or write an Upgrade method", prefix, field.Key))
			}
		case own.Source != nil:
			parts := slices.Concat(own.Parts, outerParts)
			p.checkOverlay(s, parts)
			p.coverConversion(own.Convert, parts, upgrades)
		case own.Default == "":
			p.coverFields(s, field.Type.NonNull(), prefix+field.Key+".", own.Parts, outerParts, upgrades)
		}
	}
}

// needsFill reports whether a field must get a value, given the fields that do.
func needsFill(field *model.Field, fills []*model.Fill) bool {
	pointers := field.In.Pointers()
	if len(pointers) == 0 || field.Optional() {
		return field.Required() && !field.Type.Nullable()
	}
	return slices.ContainsFunc(fills, func(f *model.Fill) bool { return slices.Contains(f.Field.In.Pointers(), pointers[len(pointers)-1]) })
}

// checkOverlay refuses a path into a carried value through a struct that it may lack.
func (p *planner) checkOverlay(s *model.Step, parts []*model.Fill) {
	for _, part := range parts {
		if part.Source != nil || len(part.Parts) == 0 {
			continue
		}
		if !part.Field.Required() || part.Field.Type.Nullable() {
			p.problems.Add(s.From.Pos, "no-such-target", fmt.Sprintf("%s fills keys inside `%s`, which may be absent", s.From.Name, part.Field.Key),
				"put the tag or directive on the old type of that field")
		}
		p.checkOverlay(s, part.Parts)
	}
}

func (p *planner) coverConversion(c *model.Conversion, extra []*model.Fill, upgrades []*model.Upgrade) {
	for ; c != nil; c = c.Inner {
		if c.Step != nil {
			p.cover(c.Step, extra, upgrades)
		}
		for _, step := range c.Steps {
			p.cover(step, nil, upgrades)
		}
	}
}
