package gen_test

import (
	"path/filepath"
	"testing"

	"github.com/runtally/runtally/gen"
	"github.com/runtally/runtally/internal/testenv"
)

// TestReleasedShapesStand reads the lock of each release, and finds every version in it unchanged.
func TestReleasedShapesStand(t *testing.T) {
	locks := must[[]string](t)(filepath.Glob(testenv.Root("spec", "testdata", "released", "*.lock")))
	if len(locks) == 0 {
		t.Fatal("no released lock")
	}
	for _, lock := range locks {
		if _, err := gen.Generate(gen.Config{Spec: testenv.Root("spec"), Against: lock}); err != nil {
			t.Errorf("%s:\n%v", filepath.Base(lock), err)
		}
	}
}
