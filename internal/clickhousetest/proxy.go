package clickhousetest

import (
	"bytes"
	"io"
	"net/http/httputil"
	"net/url"
)

// Proxy passes requests on to a server. It reads each body first: a server that
// answers before the body has been copied would break the connection.
func Proxy(server string) *httputil.ReverseProxy {
	target, _ := url.Parse(server) // it comes from a Server
	return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		if r.Out.Body != nil {
			body, _ := io.ReadAll(r.Out.Body) // if it is cut short, the request fails on its length
			r.Out.Body = io.NopCloser(bytes.NewReader(body))
		}
	}}
}
