// Command bundle rebuilds the bundled price table from a release of the npm
// package @pydantic/genai-prices. It needs npm and Node. Run it with `make prices`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/runtally/runtally/go/usage/price/internal/pricelist"
)

const (
	npmPackage = "@pydantic/genai-prices"
	credit     = "Rates from github.com/pydantic/genai-prices, under the MIT licence: see LICENSE.genai-prices."

	// Until it is told to update, the package answers with the data it ships.
	printData = `import {waitForUpdate} from "` + npmPackage + `"; console.log(JSON.stringify(await waitForUpdate()))`
)

func main() {
	log.SetFlags(0)
	edition := pricelist.Edition{Credit: credit}
	flag.StringVar(&edition.ReleaseVersion, "release", "", "the `version` of "+npmPackage)
	flag.StringVar(&edition.UpdatedAt, "date", "", "the `day` of that release, as YYYY-MM-DD")
	out := flag.String("out", ".", "the `directory` to write prices.json and the licence to")
	flag.Parse()
	if err := bundle(context.Background(), edition, *out); err != nil {
		log.Fatal("bundle: ", err)
	}
}

func bundle(ctx context.Context, edition pricelist.Edition, out string) error {
	if edition.ReleaseVersion == "" || edition.UpdatedAt == "" {
		return errors.New("-release and -date are required")
	}
	dir, err := os.MkdirTemp("", "genai-prices")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	if _, err := run(ctx, dir, "npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund", npmPackage+"@"+edition.ReleaseVersion); err != nil {
		return err
	}
	data, err := run(ctx, dir, "node", "--input-type=module", "--eval", printData)
	if err != nil {
		return err
	}
	list, err := pricelist.Parse(data)
	if err != nil {
		return err
	}
	if len(list.Warnings) > 0 {
		return fmt.Errorf("the release holds rules that cannot be read:\n%s", strings.Join(list.Warnings, "\n"))
	}
	table, err := list.Compact(edition)
	if err != nil {
		return err
	}
	licence, err := os.ReadFile(filepath.Join(dir, "node_modules", npmPackage, "LICENSE"))
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(out, "prices.json"), table, 0o644),
		os.WriteFile(filepath.Join(out, "LICENSE.genai-prices"), licence, 0o644),
	)
}

func run(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	return output, nil
}
