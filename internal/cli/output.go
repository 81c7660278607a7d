package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/runtally/runtally/go/usage/report"
)

// The values of --format.
const (
	formatTable = "table"
	formatText  = "text"
	formatJSON  = "json"
	formatCSV   = "csv"
)

// printJSON prints one value: indented on a terminal, else on one line.
func (a *app) printJSON(value any) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if a.screen.terminal {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := a.stdout.Write(safeJSON(data.Bytes()))
	return err
}

// printWrapped prints a sentence, wrapped to the screen.
func (a *app) printWrapped(st style, text string) {
	line := ""
	for word := range strings.SplitSeq(safe(text), " ") {
		if line != "" && a.screen.width > 0 && widthOf(line+word) > a.screen.width {
			a.printStyled(st, line)
			line = ""
		}
		line += word + " "
	}
	a.printStyled(st, line)
}

func (a *app) printStyled(st style, line string) {
	_, _ = io.WriteString(a.stdout, a.screen.paint(st, strings.TrimRight(safe(line), " "))+"\n") // Main reports a failure to write
}

// printTable prints t, and names the columns that the screen had no room for.
func (a *app) printTable(t *table) {
	if dropped := t.write(a.stdout, a.screen); len(dropped) > 0 {
		a.printWrapped(dim, "No room for "+strings.Join(dropped, ", ")+".")
	}
}

// printCSV prints flat rows under their JSON keys. It goes through their JSON
// so that the two formats cannot differ. No rows give no header.
func (a *app) printCSV(rows []report.Row) error {
	out := csv.NewWriter(a.stdout)
	decoder := new(jsontext.Decoder)
	for i, row := range rows {
		data, err := json.Marshal(row)
		if err != nil {
			return err
		}
		decoder.Reset(bytes.NewBuffer(data))
		keys, values, err := flatten(decoder)
		if a.screen.terminal {
			for i := range values {
				values[i] = safe(values[i])
			}
		}
		if err == nil && i == 0 {
			err = out.Write(keys)
		}
		if err == nil {
			err = out.Write(values)
		}
		if err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func flatten(object *jsontext.Decoder) (keys, values []string, err error) {
	if _, err := object.ReadToken(); err != nil {
		return nil, nil, err
	}
	for object.PeekKind() == '"' {
		key, err := object.ReadToken()
		if err != nil {
			return nil, nil, err
		}
		keys = append(keys, key.String())
		value, err := object.ReadToken()
		if err != nil {
			return nil, nil, err
		}
		switch value.Kind() {
		case 'n':
			values = append(values, "")
		case '"':
			values = append(values, spreadsheetText(value.String()))
		default:
			values = append(values, value.String())
		}
	}
	return keys, values, nil
}

// spreadsheetText puts an apostrophe before whatever a spreadsheet would take
// for a formula. That includes what follows a semicolon, at which spreadsheets
// in many locales start a new cell.
func spreadsheetText(s string) string {
	parts := strings.Split(s, ";")
	for i, part := range parts {
		start := strings.TrimLeftFunc(part, func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
