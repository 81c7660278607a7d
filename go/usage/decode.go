package usage

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"
)

// decoded returns a writer that undoes a response's encodings on the way to
// meter, or nil if it has one that is unknown. Closing it closes meter.
func decoded(h http.Header, meter io.WriteCloser) io.WriteCloser {
	encoding := strings.ToLower(h.Get("Content-Encoding"))
	gzipped := encoding == "gzip" || encoding == "x-gzip" // net/http has not undone it if the caller asked for it
	if !gzipped && encoding != "" && encoding != "identity" {
		return nil
	}
	if strings.HasPrefix(strings.ToLower(h.Get("Content-Type")), "application/vnd.amazon.eventstream") {
		meter = startDecoder(meter, unwrapBedrock)
	}
	if gzipped {
		meter = startDecoder(meter, gunzip)
	}
	return meter
}

func gunzip(dst io.Writer, src io.Reader) error {
	r, err := gzip.NewReader(src)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, r)
	return err
}

// unwrapBedrock turns AWS's binary stream back into Anthropic's events.
func unwrapBedrock(dst io.Writer, src io.Reader) error {
	decoder := eventstream.NewDecoder()
	var buf []byte
	for {
		msg, err := decoder.Decode(src, buf)
		if err != nil {
			return err
		}
		buf = msg.Payload
		var chunk struct{ Bytes []byte }
		if kind := msg.Headers.Get(":message-type"); kind != nil && kind.String() != "event" {
			chunk.Bytes = []byte(`{"type":"error"}`)
		} else if json.Unmarshal(msg.Payload, &chunk) != nil {
			continue
		}
		if _, err := fmt.Fprintf(dst, "data: %s\n\n", bytes.Join(bytes.Fields(chunk.Bytes), []byte(" "))); err != nil {
			return err
		}
	}
}

// A decoder adapts a library that reads to bytes that are written.
type decoder struct {
	*io.PipeWriter
	next io.Closer
	done chan struct{}
}

func startDecoder(next io.WriteCloser, decode func(dst io.Writer, src io.Reader) error) *decoder {
	r, w := io.Pipe()
	d := &decoder{w, next, make(chan struct{})}
	go func() {
		defer close(d.done)
		// Once decoding stops, for whatever reason, writes fail and do not block.
		_ = r.CloseWithError(protect(func() error { return decode(next, r) }))
	}()
	return d
}

// Close returns once all that was written has been passed on.
func (d *decoder) Close() error {
	_ = d.PipeWriter.Close()
	<-d.done
	return d.next.Close()
}
