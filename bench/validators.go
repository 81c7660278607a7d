package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/runtally/runtally/bench/race"
)

func init() {
	for i, in := range codecInputs {
		comparisons = append(comparisons, race.Comparison{Feature: "validate", Via: "TypeScript", Input: in.name, Rounds: 15,
			Prepare: func(env *race.Env) ([]race.Contender, error) { return prepareValidators(env, in, i == 0) }})
	}
}

// decodeBundle returns the path of `decode` for all events, minified, and notes its size.
func decodeBundle(env *race.Env) (string, error) {
	path := filepath.Join(env.Scratch, "decode.mjs")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	esbuild := exec.Command("node_modules/.bin/esbuild", "--bundle", "--minify", "--format=esm")
	esbuild.Stdin = strings.NewReader(`export { decode } from "../ts/src/generated/index.ts"`)
	code, err := esbuild.Output()
	if err != nil {
		return "", race.Skip("needs `npm ci` in bench/")
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = w.Write(code)
	_ = w.Close()
	env.Notes = append(env.Notes, fmt.Sprintf("`decode` for all events, minified and gzipped: %d bytes (target: under 5,000).", packed.Len()))
	return path, os.WriteFile(path, code, 0o600)
}

func prepareValidators(env *race.Env, in codecInput, allPeers bool) ([]race.Contender, error) {
	bundle, err := decodeBundle(env)
	if err != nil {
		return nil, err
	}
	payloads, err := in.payloads(env)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(payloads))
	for i, data := range payloads {
		texts[i] = string(data)
	}
	inputs, verdict := filepath.Join(env.Scratch, "payloads.json"), map[bool]string{false: "valid", true: "invalid"}[in.invalid]
	data, _ := json.Marshal(texts)
	if err := os.WriteFile(inputs, data, 0o600); err != nil {
		return nil, err
	}

	node := exec.Command("node", "validators/worker.mjs", bundle, inputs, verdict)
	node.Stderr = os.Stderr
	requests, _ := node.StdinPipe()
	answers, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		return nil, err
	}
	env.Cleanup(func() { _, _ = requests.Close(), node.Wait() })
	contender := func(name string, target float64) race.Contender {
		return race.Contender{Name: name, Target: target, Run: func(n int) (cost race.Cost, err error) {
			fmt.Fprintln(requests, name, n)
			_, err = fmt.Fscanln(answers, &cost.Time)
			return cost, err
		}}
	}
	contenders := []race.Contender{contender("runtally", 0), contender("arktype", 1)}
	if in.invalid {
		// Like decode, these say where the fault is; the arktype of the other rows only says no.
		contenders = []race.Contender{contenders[0], contender("arktype-with-errors", 1), contender("ajv", 1)}
	}
	if allPeers {
		contenders = append(contenders, contender("zod", 1), contender("ajv", 6))
	}
	return contenders, nil
}
