package cli

import (
	"bufio"
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	columnGap = 2
	// A name is first cut to the comfortable width, and to the least one only
	// when no column is left to drop.
	comfortableNameWidth = 26
	leastNameWidth       = 8
	leastBarWidth        = 5
	fullBarWidth         = 20
)

// cell is one value in a table. It also describes its column, so that one
// function says all about a row.
type cell struct {
	title string
	text  string
	// short, if set, replaces text on a narrow screen.
	short string
	kind  cellKind
	// importance orders the columns to drop on a narrow screen.
	importance importance
	// share is what a bar shows, against the largest in its column.
	share float64
}

type cellKind int

const (
	wordCell   cellKind = iota // on the left, never cut
	nameCell                   // on the left, cut to fit
	numberCell                 // on the right
	partCell                   // a number that gives way to the sumCell
	sumCell                    // a number that is shown only in place of its parts
	barCell
)

type importance int

const (
	essential importance = iota
	high
	medium
	low
)

// table prints rows in aligned columns that fit the screen. It asks for each
// row twice, to measure and to print, and so keeps none.
type table struct {
	length int
	row    func(i int) []cell
	// total, if set, is a last row that stands apart.
	total []cell
}

// column is the layout of one column.
type column struct {
	cell              // the first row's
	width, shortWidth int
	largest           float64
	blank, hidden     bool
}

type layout struct {
	columns []column
	short   bool
}

// write prints the table, and returns the titles of the columns that did not fit.
func (t *table) write(w io.Writer, s screen) (dropped []string) {
	if t.length == 0 {
		return nil
	}
	l := t.measure()
	dropped = l.fit(cmp.Or(s.width, math.MaxInt32))

	out := bufio.NewWriter(w)
	defer out.Flush() // Main reports a failure to write
	titles := make([]cell, len(l.columns))
	for i, c := range l.columns {
		titles[i].text = c.title
	}
	l.writeRow(out, s, titles, bold)
	for i := range t.length {
		l.writeRow(out, s, t.row(i), plain)
	}
	if t.total != nil {
		rules := make([]cell, len(l.columns))
		for i, c := range l.columns {
			rules[i].text = strings.Repeat("─", c.width)
		}
		l.writeRow(out, s, rules, dim)
		l.writeRow(out, s, t.total, bold)
	}
	return dropped
}

func (t *table) measure() *layout {
	l := &layout{}
	for _, c := range t.row(0) {
		l.columns = append(l.columns, column{cell: c, width: len(c.title), shortWidth: len(c.title), blank: true, hidden: c.kind == sumCell})
	}
	add := func(row []cell) {
		for i, c := range row {
			col := &l.columns[i]
			col.width = max(col.width, widthOf(safe(c.text)))
			col.shortWidth = max(col.shortWidth, widthOf(safe(cmp.Or(c.short, c.text))))
			col.blank = col.blank && (c.text == null || c.text == "0" || c.text == "")
		}
	}
	for i := range t.length {
		row := t.row(i)
		add(row)
		for i, c := range row {
			l.columns[i].largest = max(l.columns[i].largest, c.share)
		}
	}
	add(t.total)
	for i := range l.columns {
		if c := &l.columns[i]; c.kind == barCell {
			c.width, c.shortWidth, c.blank, c.hidden = leastBarWidth, leastBarWidth, false, c.largest == 0
		}
	}
	return l
}

// fit gives up the least it can to stay within width.
func (l *layout) fit(width int) (dropped []string) {
	excess := func() int {
		used := -columnGap
		for _, c := range l.columns {
			if !c.hidden {
				used += c.width + columnGap
			}
		}
		return used - width
	}
	hasSum := slices.ContainsFunc(l.columns, func(c column) bool { return c.kind == sumCell })
	ifTooWide := func(change func(*column)) {
		if excess() > 0 {
			for i := range l.columns {
				change(&l.columns[i])
			}
		}
	}
	// From the right, so that the leading columns are the last to go.
	whileTooWide := func(change func(*column)) {
		for i := len(l.columns) - 1; i >= 0 && excess() > 0; i-- {
			if c := &l.columns[i]; !c.hidden {
				change(c)
			}
		}
	}
	cutNames := func(least int) {
		whileTooWide(func(c *column) {
			if c.kind == nameCell && c.width > least {
				c.width = max(c.width-excess(), least)
			}
		})
	}

	whileTooWide(func(c *column) { c.hidden = c.blank && c.importance != essential })
	ifTooWide(func(c *column) { c.width, l.short = c.shortWidth, true })
	ifTooWide(func(c *column) { c.hidden = c.kind != sumCell && (c.hidden || c.kind == partCell && hasSum) })
	cutNames(comfortableNameWidth)
	for level := low; level > essential; level-- {
		whileTooWide(func(c *column) {
			if c.hidden = c.importance == level; c.hidden && c.kind != barCell {
				dropped = append(dropped, c.title)
			}
		})
	}
	cutNames(leastNameWidth)

	// What is left over goes back to the names, then to the bar.
	for i := range l.columns {
		switch c := &l.columns[i]; {
		case c.hidden || excess() >= 0:
		case c.kind == nameCell:
			c.width = min(c.width-excess(), max(c.width, c.shortWidth))
		case c.kind == barCell:
			c.width = min(c.width-excess(), fullBarWidth)
		}
	}
	return dropped
}

// writeRow draws bars only in plain rows.
func (l *layout) writeRow(out io.Writer, s screen, row []cell, st style) {
	var line strings.Builder
	drawn, gap := "", 0
	for i, c := range l.columns {
		if c.hidden {
			continue
		}
		if c.kind == barCell {
			if st == plain {
				drawn = bar(row[i].share/c.largest, c.width)
			}
			continue
		}
		text := row[i].text
		if l.short {
			text = cmp.Or(row[i].short, text)
		}
		text = truncate(safe(text), c.width)
		padding := c.width - widthOf(text)
		if c.kind != wordCell && c.kind != nameCell {
			gap, padding = gap+padding, 0
		}
		if text != "" { // no line ends in spaces
			line.WriteString(strings.Repeat(" ", gap) + text)
			gap = 0
		}
		gap += padding + columnGap
	}
	if drawn != "" {
		drawn = strings.Repeat(" ", gap) + s.paint(cyan, drawn)
	}
	_, _ = io.WriteString(out, s.paint(st, line.String())+drawn+"\n") // Main reports a failure to write
}

// bar draws a share of width cells, to the eighth. Only nothing draws as nothing.
func bar(share float64, width int) string {
	if share <= 0 {
		return ""
	}
	eighths := max(int(math.Round(share*float64(width*8))), 1)
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// widthOf measures safe text in terminal cells.
func widthOf(text string) int {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}
