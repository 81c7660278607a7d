package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/runtally/runtally/go/usage/server/api"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// ServeHTTP lets a request through to its route if it may be answered.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Add("Vary", "Origin")

	origin := r.Header.Get("Origin")
	invited := origin != "" && containsFold(h.Origins, origin)
	if invited {
		header.Set("Access-Control-Allow-Origin", origin)
	}
	switch host := (&url.URL{Host: r.Host}).Hostname(); {
	case !h.allowsHost(host):
		h.fail(w, r, problemf(api.Forbidden, "the Host %.80q is not this server's; allow it with --allow-host or Options.Hosts", host))
	case h.Token == "" && len(h.Hosts) == 0 && arrivedFromOutside(r):
		h.fail(w, r, problemf(api.Forbidden, "only loopback is served; set Options.Token or Options.Hosts"))
	case origin != "" && !invited && !isOriginOf(origin, r):
		h.fail(w, r, problemf(api.Forbidden, "the Origin %.80q is not this server's; allow it with --allow-origin or Options.Origins", origin))
	case invited && r.Method == http.MethodOptions: // a preflight never carries the token
		header.Set("Access-Control-Allow-Headers", "Authorization, Content-Encoding, Content-Type")
		header.Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
	case !h.hasToken(r):
		header.Set("WWW-Authenticate", `Basic realm="runtally", charset="UTF-8"`)
		h.fail(w, r, problemf(api.Unauthorized, "send the server's token as `Authorization: Bearer TOKEN`, or as the password"))
	default:
		h.routes.ServeHTTP(w, r)
	}
}

// allowsHost keeps out a page whose own name was pointed at this machine, which
// a browser would take for the same origin.
func (h *handler) allowsHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil && (ip.IsLoopback() || h.Token != "") {
		return true
	}
	return strings.EqualFold(host, "localhost") || containsFold(h.Hosts, host)
}

// arrivedFromOutside looks at the connection, since anyone can write "Host: localhost".
func arrivedFromOutside(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && !local.IP.IsLoopback()
}

// isOriginOf ignores the scheme, which a proxy that ends TLS does not pass on.
func isOriginOf(origin string, r *http.Request) bool {
	return containsFold([]string{"http://" + r.Host, "https://" + r.Host}, origin)
}

func (h *handler) hasToken(r *http.Request) bool {
	if h.Token == "" {
		return true
	}
	_, given, _ := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(token)
	}
	// Hashes have one length, so the time taken tells nothing about the token.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(h.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}
