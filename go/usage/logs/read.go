package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"

	"github.com/runtally/runtally/go/usage/internal/jsonwatch"
)

const (
	// bufferSize is all the memory that a line takes, however long it is.
	bufferSize = 128 << 10
	// readAhead is how many files may be parsed, but not yet stored.
	readAhead = 32

	compressedSuffix = ".zst"
)

// format is a kind of log: JSON Lines that are picked into an L and gathered by a P.
// The exported fields of P are what it needs to go on in a later import.
type format[L, P any] struct {
	fields *jsonwatch.Tree[L]
	start  func(path string) *P
	// take returns why the line is broken, if it is.
	take  func(*P, *L) error
	reset func(*L)
}

// parsedFile is what was new in one log.
type parsedFile[P any] struct {
	changedFile
	bookmark[P]
	damage     Damage
	unfinished bool
	err        error
}

// parse reads files on all cores, and yields them in order. Those that cannot
// be read go into l's result instead.
func (f *format[L, P]) parse(ctx context.Context, l *ledger, files []changedFile) iter.Seq[*parsedFile[P]] {
	return func(yield func(*parsedFile[P]) bool) {
		var workers sync.WaitGroup
		defer workers.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()

		progress := &progress{report: l.opts.Progress}
		results := make([]chan *parsedFile[P], len(files))
		for i, file := range files {
			results[i], progress.total = make(chan *parsedFile[P], 1), progress.total+file.info.Size()
		}
		queue := make(chan int, readAhead+1)
		defer close(queue)
		for range min(runtime.GOMAXPROCS(0), len(files)) {
			workers.Go(func() {
				r := f.newReader(progress)
				for i := range queue {
					results[i] <- r.parse(ctx, files[i])
				}
			})
		}
		for i, queued := 0, 0; i < len(files); i++ {
			for ; queued < min(i+readAhead, len(files)); queued++ {
				queue <- queued
			}
			file := <-results[i]
			switch {
			case ctx.Err() != nil:
				return
			case errors.Is(file.err, fs.ErrNotExist): // deleted since it was found
			case file.err != nil:
				l.result.Unreadable = append(l.result.Unreadable, file.err)
			case !yield(file):
				return
			}
		}
	}
}

// settle notes that all that is new in the file has been entered in l.
func (file *parsedFile[P]) settle(ctx context.Context, l *ledger) error {
	l.result.FilesRead++
	l.noteDamage(file.damage)
	if file.unfinished {
		l.result.Unfinished++
	}
	file.mark.Value = encodeMark(file.info, &file.bookmark)
	l.batch.Marks = append(l.batch.Marks, file.mark)
	return l.commitIfFull(ctx)
}

type progress struct {
	done   atomic.Int64
	total  int64
	report func(done, total int64)
}

func (p *progress) add(n int64) {
	if p.report != nil {
		p.report(p.done.Add(n), p.total)
	}
}

// watchedReader reports progress, and stops when ctx ends.
type watchedReader struct {
	ctx      context.Context
	r        io.Reader
	progress *progress
}

func (w watchedReader) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.r.Read(p)
	w.progress.add(int64(n))
	return n, err
}

// reader parses one file after another.
type reader[L, P any] struct {
	*format[L, P]
	progress *progress
	buffer   *bufio.Reader
	unpacker *zstd.Decoder
	scanner  jsonwatch.Scanner[L]
	line     L
}

func (f *format[L, P]) newReader(p *progress) *reader[L, P] {
	r := &reader[L, P]{format: f, progress: p, buffer: bufio.NewReaderSize(nil, bufferSize)}
	r.scanner = jsonwatch.NewScanner(f.fields, &r.line)
	return r
}

func (r *reader[L, P]) parse(ctx context.Context, log changedFile) *parsedFile[P] {
	parsed := &parsedFile[P]{changedFile: log, damage: Damage{Path: log.path}}
	file, err := os.Open(log.path)
	if err != nil {
		parsed.err = err
		return parsed
	}
	defer file.Close()

	compressed := strings.HasSuffix(log.path, compressedSuffix)
	if compressed || !parsed.resume(file) {
		parsed.bookmark = bookmark[P]{Parser: r.start(log.path)}
	}
	r.progress.add(parsed.Offset)
	// What is appended from now on is for the next import, as the stamp says.
	rest := watchedReader{ctx, io.NewSectionReader(file, parsed.Offset, log.info.Size()-parsed.Offset), r.progress}
	if compressed {
		err = r.readCompressed(rest, parsed)
	} else if err = r.readLines(rest, parsed); err == nil {
		parsed.Check, err = checkBefore(file, parsed.Offset)
	}
	if err != nil {
		parsed.err = fmt.Errorf("%s: %w", log.path, err)
	}
	return parsed
}

// resume reports whether the file still holds what its bookmark has passed.
func (file *parsedFile[P]) resume(content io.ReaderAt) bool {
	if !decodeMark(file.mark.Value, &file.bookmark) || file.Parser == nil || file.Offset <= 0 {
		return false
	}
	check, err := checkBefore(content, file.Offset)
	return err == nil && check == file.Check
}

func (r *reader[L, P]) readCompressed(in io.Reader, file *parsedFile[P]) (err error) {
	if r.unpacker == nil {
		// Without concurrency it starts no goroutine, so there is nothing to close.
		if r.unpacker, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
			return err
		}
	}
	if err := r.unpacker.Reset(in); err != nil {
		return err
	}
	return r.readLines(r.unpacker, file)
}

func (r *reader[L, P]) readLines(in io.Reader, file *parsedFile[P]) error {
	r.buffer.Reset(in)
	for {
		line, err := r.scanLine()
		if err != nil {
			return err
		}
		var fault error
		switch {
		case line.blank:
		case !r.scanner.Done() && !line.ended:
			file.unfinished = true
			return nil
		case !r.scanner.Done() || line.hasSurplus:
			fault = errNotObject
		default:
			fault = r.take(file.Parser, &r.line)
		}
		if fault != nil {
			file.damage.add(file.Lines+1, fault)
		}
		if file.Offset += line.length; !line.ended {
			return nil
		}
		file.Lines++
	}
}

type lineShape struct {
	length int64
	// ended is false if the file ends before the line does.
	ended, blank bool
	// hasSurplus is true if something follows the object.
	hasSurplus bool
}

// scanLine picks the next line's fields into r.line.
func (r *reader[L, P]) scanLine() (lineShape, error) {
	r.scanner.Reset()
	r.reset(&r.line)
	line := lineShape{blank: true}
	for {
		part, err := r.buffer.ReadSlice('\n')
		if line.length += int64(len(part)); line.blank {
			part = bytes.TrimPrefix(part, []byte("\ufeff"))
			line.blank = isBlank(part)
		}
		line.hasSurplus = line.hasSurplus || !isBlank(r.scanner.Scan(part))
		switch {
		case err == nil, errors.Is(err, io.EOF):
			line.ended = err == nil
			return line, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return line, err
		}
	}
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }
