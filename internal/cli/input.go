package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// stdinName stands for stdin among file names.
const stdinName = "-"

const inputBufferSize = 64 << 10

// asUTF8 drops a byte order mark, and decodes the UTF-16 that PowerShell writes.
func asUTF8(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// input is an open file, or stdin, as UTF-8.
type input struct {
	io.Reader
	// name is as given on the command line.
	name string
	// size is the length in bytes, or 0 if that is not known.
	size int64
	// onRefill, if set, is called before each read that may have to wait, with
	// the number of bytes read so far.
	onRefill func(offset int64)

	close func()
}

// label names the input in a message.
func (in *input) label() string {
	if in.name == stdinName {
		return "<stdin>"
	}
	return in.name
}

// openInput opens a file or stdin. Reads end when ctx does, even while they wait.
func (a *app) openInput(ctx context.Context, name string) (*input, error) {
	in, source := &input{name: name}, io.NopCloser(a.stdin)
	if name != stdinName {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return nil, errors.Join(errors.New(name+" is a directory; name the files in it"), file.Close())
		} else if err == nil && info.Mode().IsRegular() {
			in.size = info.Size()
		}
		source = file
	} else if isTerminal(a.stdin) {
		a.notef("Reading from the terminal. To read a file instead, name it.")
	}

	// A read from a pipe or terminal cannot be cancelled, but one from an io.Pipe can.
	relayed, relay := io.Pipe()
	go func() {
		defer source.Close()
		_, err := io.Copy(relay, source)
		relay.CloseWithError(err)
	}()
	release := context.AfterFunc(ctx, func() { relay.CloseWithError(ctx.Err()) })
	in.close = func() {
		release()
		relayed.Close()
	}
	in.Reader = asUTF8(bufio.NewReaderSize(&refillReader{r: relayed, in: in}, inputBufferSize))
	return in, nil
}

type refillReader struct {
	r      io.Reader
	in     *input
	offset int64
}

func (r *refillReader) Read(p []byte) (int, error) {
	if r.in.onRefill != nil {
		r.in.onRefill(r.offset)
	}
	n, err := r.r.Read(p)
	r.offset += int64(n)
	return n, err
}

// eachInput calls read on each named file, or on stdin if none is. A file that
// cannot be opened is reported and does not hold up the others; the result is
// then errReported.
func (a *app) eachInput(ctx context.Context, names []string, read func(*input) error) (result error) {
	if len(names) == 0 {
		names = []string{stdinName}
	}
	for _, name := range names {
		in, err := a.openInput(ctx, name)
		if err != nil {
			a.notef("runtally: %v", err)
			result = errReported
			continue
		}
		err = read(in)
		in.close()
		if err != nil {
			return err
		}
	}
	return result
}
