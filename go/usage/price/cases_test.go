package price_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/runtally/runtally/go/usage/price"
	"github.com/runtally/runtally/internal/testenv"
	"github.com/runtally/runtally/spec"
)

// TestPublishedFiles prices calls from real copies of the third-party files.
func TestPublishedFiles(t *testing.T) {
	dir := testenv.Shared(t, "cases", "prices")
	data, err := os.ReadFile(filepath.Join(dir, "cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	tables := map[string]*price.Table{}
	for line := range bytes.Lines(data) {
		var c struct {
			Why, Pricing string
			Call         plainCall
			Expect       *struct {
				NanoUSD  int64 `json:"nano_usd"`
				Complete bool
				Missing  []spec.Category `json:"missing_categories"`
			}
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		if tables[c.Pricing] == nil {
			if tables[c.Pricing], err = price.Load(filepath.Join(dir, c.Pricing)); err != nil {
				t.Fatal(err)
			}
			if warnings := tables[c.Pricing].Warnings(); len(warnings) > 0 {
				t.Errorf("%s: %q", c.Pricing, warnings)
			}
		}
		got, want := tables[c.Pricing].Cost((*spec.Call)(&c.Call)), c.Expect
		if (got == nil) != (want == nil) ||
			got != nil && (got.NanoUSD != want.NanoUSD || got.Complete != want.Complete || !slices.Equal(got.MissingCategories, want.Missing)) {
			t.Errorf("%s:\n got %+v\nwant %+v", c.Why, got, want)
		}
	}
	if len(tables) < 5 {
		t.Errorf("the cases use %d files, want all five", len(tables))
	}
}

// plainCall lets a test give only the fields of a call that matter to its price.
type plainCall spec.Call

func BenchmarkLoad(b *testing.B) {
	for _, name := range []string{"litellm.json", "genai-prices-2026-10.json"} {
		b.Run(name, func(b *testing.B) {
			path := testenv.Shared(b, "cases", "prices", name)
			for b.Loop() {
				if _, err := price.Load(path); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
