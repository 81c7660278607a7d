package gen_test

import (
	"fmt"
	"log"

	"github.com/runtally/runtally/gen"
)

// This is `gen check`. Output.Write would make the changes instead.
func ExampleGenerate() {
	out, err := gen.Generate(gen.Config{Spec: "../examples/orders/spec", Schema: "../examples/orders/schema"})
	if err != nil {
		log.Fatal(err)
	}
	changes, err := out.Changes()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(changes), "files are out of date")
	// Output: 0 files are out of date
}
