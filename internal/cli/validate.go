package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/runtally/runtally/go/event"
)

func newValidateCommand(a *app) *cobra.Command {
	format := formatText
	f := &filter{activity: "Validating", line: a.verdictText}
	cmd := &cobra.Command{
		Use:   "validate [FILE...]",
		Short: "Give a verdict on each event",
		Long: `Give a verdict on each event, and exit 1 if any is refused. A verdict says what
was expected and where, and never repeats a value.

` + eventInputHelp,
		Example: `  runtally validate events.jsonl
  runtally validate --format json < events.jsonl`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if format == formatJSON {
				f.line = verdictJSON
			}
			err := a.runFilter(cmd.Context(), f, files)
			if format == formatText {
				a.notef("%s", describeTally("Checked", f.accepted+f.refused, tallied{f.accepted, "valid"}, tallied{f.refused, "refused"}))
			}
			return err
		},
	}
	addChoiceFlag(cmd, &format, "format", "print as", formatText, formatJSON)
	addReadNewerFlag(cmd, &f.readNewer)
	return cmd
}

func (a *app) verdictText(dst []byte, in *input, rec *event.Record) ([]byte, error) {
	dst = fmt.Appendf(dst, "%s:%d: ", safe(in.label()), rec.Line)
	if rec.Err != nil {
		return fmt.Appendf(dst, "%s %s\n", a.screen.paint(red, "refused"), safe(rec.Err.Error())), nil
	}
	current := rec.Event.EventDescriptor()
	dst = fmt.Appendf(dst, "%s %s v%d", a.screen.paint(green, "ok"), current.Type, current.Version)
	if rec.Migrated {
		dst = fmt.Appendf(dst, ", migrated from v%d", *rec.Version)
	} else if *rec.Version != current.Version {
		dst = fmt.Appendf(dst, ", sent as v%d", *rec.Version)
	}
	for _, path := range rec.Dropped {
		dst = fmt.Appendf(dst, "; %s", describeDropped(path))
	}
	return append(dst, '\n'), nil
}

// verdict is a line of validate --format json.
type verdict struct {
	File string  `json:"file"`
	Line int     `json:"line"`
	OK   bool    `json:"ok"`
	Type *string `json:"type"`
	// SchemaVersion is the version that an event was read as, or that a refused one was sent as.
	SchemaVersion *int         `json:"schema_version"`
	MigratedFrom  *int         `json:"migrated_from,omitempty"`
	Dropped       []string     `json:"dropped,omitempty"`
	Error         *event.Error `json:"error,omitempty"`
}

func verdictJSON(dst []byte, in *input, rec *event.Record) ([]byte, error) {
	v := verdict{File: in.name, Line: rec.Line, OK: rec.Err == nil, SchemaVersion: rec.Version, Dropped: rec.Dropped, Error: rec.Err}
	if rec.Type != "" {
		v.Type = &rec.Type
	}
	if v.OK {
		v.SchemaVersion = &rec.Event.EventDescriptor().Version
	}
	if v.OK && rec.Migrated {
		v.MigratedFrom = rec.Version
	}
	data, err := json.Marshal(&v)
	return append(append(dst, safeJSON(data)...), '\n'), err
}
