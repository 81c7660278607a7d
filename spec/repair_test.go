package spec

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCleanModel(t *testing.T) {
	for in, want := range map[string]Label{
		"gpt-5.6":                                "gpt-5.6",
		"meta-llama/Llama-3.3-70B":               "meta-llama/Llama-3.3-70B",
		"accounts/fireworks/models/qwen3":        "accounts/fireworks/models/qwen3",
		"~anthropic/claude-latest":               "~anthropic/claude-latest",
		"us.anthropic.claude-v1:0":               "us.anthropic.claude-v1:0",
		"通义千问":                                   "通义千问",
		"/home/ann/models/q4.gguf":               "q4.gguf",
		"/home/ann/models/qwen3/":                "qwen3",
		"~/models/qwen3":                         "qwen3",
		"arn:aws:bedrock:eu-west-1:1:profile/p7": "p7",
		"projects/ann/locations/eu/endpoints/12": "12",
		"../qwen3":                               "qwen3",
		"ann/private/q4.GGUF":                    "q4.GGUF",
		`C:\Users\ann\q4.gguf`:                   "q4.gguf",
		"C:/Users/ann/qwen3":                     "qwen3",
		"hosted_vllm//home/ann/qwen3":            "qwen3",
		"https://host/m#key=abc":                 "m",
		"https://ann:ke?y@host/m":                "unknown",
		"https://ann:key@host/m/q4?token=a/b@c":  "q4",
		"a\x1b[31m\n":                            "a [31m",
		"a\xffb":                                 "a\uFFFDb",
		"/":                                      "unknown",
		"":                                       "unknown",
		strings.Repeat("é", 201):                 Label(strings.Repeat("é", 200)),
	} {
		if got := CleanModel(in); got != want {
			t.Errorf("CleanModel(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestCleanExceptionType(t *testing.T) {
	for in, want := range map[string]ExceptionType{
		"*net.OpError":            "net.OpError",
		"pkg.Failure[a/b.T]":      "pkg.Failure",
		"std::io::Error":          "std::io::Error",
		"Outer$Inner":             "Outer$Inner",
		"no such file: /home/ann": "Error",
		"a.":                      "Error",
		"":                        "Error",
	} {
		if got := CleanExceptionType(in); got != want {
			t.Errorf("CleanExceptionType(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestCleanIDKeepsDistinctIDsApart(t *testing.T) {
	a, b := CleanID("ann@example.com"), CleanID("ann#example.com")
	if a == b || a != CleanID("ann@example.com") || strings.Contains(string(a), "ann") {
		t.Errorf("got %q and %q", a, b)
	}
}

func FuzzRepair(f *testing.F) {
	for _, seed := range []string{"", "a", "a b", "a.b::c$d", "/a/b", "\x00\u0085", "\xff", "1a", strings.Repeat("x", 300)} {
		f.Add(seed)
	}
	rule := func(pattern string, maxLength int) func(string) bool {
		re := regexp.MustCompile(pattern)
		return func(s string) bool {
			return utf8.ValidString(s) && utf8.RuneCountInString(s) <= maxLength && re.MatchString(s)
		}
	}
	isID := rule(`^[A-Za-z0-9._:-]+$`, 128)
	isLabel := rule(`^[^\x00-\x1f\x7f-\x9f]+$`, 200)
	isType := rule(`^[A-Za-z_]\w*((\.|::|\$)[A-Za-z_]\w*)*$`, 128)
	f.Fuzz(func(t *testing.T, s string) {
		check := func(name, got string, valid func(string) bool) {
			if !valid(got) || valid(s) && got != s {
				t.Errorf("%s(%q) = %q", name, s, got)
			}
		}
		check("CleanID", string(CleanID(s)), isID)
		check("CleanLabel", string(CleanLabel(s)), isLabel)
		check("CleanExceptionType", string(CleanExceptionType(s)), isType)
		if got := CleanModel(s); !isLabel(string(got)) {
			t.Errorf("CleanModel(%q) = %q", s, got)
		}
	})
}
