package cli

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/runtally/runtally/go/usage"
)

// null is how a table shows what is not known.
const null = "-"

// safe escapes what a terminal would act on instead of show: control
// characters, line separators, changes of writing direction and invalid UTF-8.
func safe(s string) string {
	if !strings.ContainsFunc(s, isUnsafe) {
		return s
	}
	var out strings.Builder
	for _, r := range s { // invalid UTF-8 becomes U+FFFD
		if isUnsafe(r) && r != utf8.RuneError {
			quoted := strconv.QuoteRuneToASCII(r)
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && (r == utf8.RuneError || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
}

// count gives a number of things, such as "1 event" or "1,204 events".
func count[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return grouped(n) + " " + noun
}

// grouped writes a count with commas between the thousands.
func grouped[N int | int64](n N) string {
	return usage.FormatTokens(new(int64(n)))
}

// abbreviated writes a count in at most five characters, such as 12.3k or 456M.
func abbreviated(n int64) string {
	if n < 10_000 {
		return grouped(n)
	}
	value, units := float64(n)/1000, "kMBTQ"
	for value >= 999.5 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	if value < 99.95 {
		return fmt.Sprintf("%.1f%c", value, units[0])
	}
	return fmt.Sprintf("%.0f%c", value, units[0])
}

func orNull[T ~string](s *T) string {
	if s == nil {
		return null
	}
	return string(*s)
}

// safeJSON spells what safe would escape as JSON escapes, which mean the same.
// An encoder has already done so for the characters below a space.
func safeJSON(data []byte) []byte {
	isRaw := func(r rune) bool { return r > ' ' && isUnsafe(r) }
	if !bytes.ContainsFunc(data, isRaw) {
		return data
	}
	var out []byte
	for _, r := range string(data) {
		if isRaw(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// shortList is a list of distinct names that stays short enough to read.
type shortList []string

const shortListLength = 10

func (l *shortList) add(name string) {
	switch {
	case len(*l) > shortListLength || slices.Contains(*l, name):
	case len(*l) == shortListLength:
		*l = append(*l, "and more")
	default:
		*l = append(*l, name)
	}
}

func (l shortList) String() string { return strings.Join(l, ", ") }
