package usage

import (
	"cmp"
	"hash/maphash"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/runtally/runtally/go/usage/internal/request"
	"github.com/runtally/runtally/spec"
)

// Nothing on the wire ties a retry to the request that it repeats, or says
// that none will come. So a call whose request failed is kept open, and the
// same request from the same run continues it. It ends, as of its last failure,
// when the run does or after retryWindow.

// retryWindow is twice the longest backoff of the official SDKs.
const retryWindow = 2 * time.Minute

// A sentRequest is what it takes to recognise a request when it comes again.
type sentRequest struct {
	key         requestKey
	credentials uint64
	retryCount  int // as Anthropic's and OpenAI's SDKs number them, or -1
	redirected  bool
}

type requestKey struct {
	run        *Run
	route      request.Route
	connection string
	body       uint64
}

var hashSeed = maphash.MakeSeed()

func describe(req *http.Request, run *Run, route request.Route, connection string, body []byte) sentRequest {
	h := req.Header
	count, err := strconv.Atoi(h.Get("X-Stainless-Retry-Count"))
	if err != nil {
		count = -1
	}
	return sentRequest{
		key:         requestKey{run, route, connection, maphash.Bytes(hashSeed, body)},
		credentials: maphash.Comparable(hashSeed, [...]string{h.Get("Authorization"), h.Get("X-Api-Key"), h.Get("Api-Key"), h.Get("X-Goog-Api-Key")}),
		retryCount:  count,
		redirected:  req.Response != nil,
	}
}

// requests is a Transport's part of a Call, under the call's lock.
type requests struct {
	byHand   bool // the host started the call, and will finish it
	prompt   func() *request.Prompt
	sent     sentRequest
	inFlight bool
	reading  *watchedBody // the response in flight, once it has begun
	last     *result      // nil while a request is in flight
	waiting  *failedRequest

	used    bool // a request was answered or billed, so the next is another call
	dropped bool // an answer was lost on the way, so its tokens are unknown
}

// carry makes a request part of the call, and reports whether it could.
func (c *Call) carry(sent sentRequest, prompt func() *request.Prompt, byHand bool) (ok bool) {
	c.edit(func() {
		if c.requests == nil {
			c.requests = &requests{byHand: byHand}
		}
		q := c.requests
		if ok = !q.inFlight && !q.used; !ok {
			return
		}
		if last := q.last; last != nil && !last.redirected {
			c.retry(cmp.Or(last.retryAs, spec.RetryOther), last.exception, last.at, time.Since(last.at))
		}
		q.sent, q.prompt, q.inFlight, q.last = sent, prompt, true, nil
	})
	return ok
}

// settle takes the result of the request in flight, and finishes the call
// unless the host will, or a retry may follow.
func (c *Call) settle(r result) {
	if c.take(r) {
		c.finish(completed)
	}
}

// take is the first half of settle. It reports whether the call is over.
func (c *Call) take(r result) (over bool) {
	c.edit(func() {
		q := c.requests
		_, billed := sumTokens(&r.usage.Tokens)
		q.inFlight, q.reading, q.last = false, nil, &r
		q.used = billed || r.outcome == spec.RunCompleted
		q.dropped = q.dropped || r.usage.TokensPartial && !q.used
		if q.used || !q.byHand || r.usage.Model != nil {
			c.report(r.usage)
		}
		switch {
		case q.byHand:
		case q.used || r.retryAs == "" && !r.redirected:
			over = true
		default:
			q.waiting = c.scope.run.rec.failed.add(c, q.sent, &r)
		}
	})
	return over
}

// concludeRequests completes the call's record with what the Transport saw.
func (c *Call) concludeRequests() {
	q := c.requests
	c.scope.run.rec.failed.remove(q.waiting)
	if !q.byHand && (c.event.Model == spec.CleanModel("") || q.sent.key.route.PricedByPath()) {
		c.event.Model = spec.CleanModel(q.prompt().Model)
	}
	c.event.TokensPartial = c.event.TokensPartial || q.dropped
	if q.last == nil {
		return
	}
	c.endedAt = q.last.at
	// The host's error stands only if it says something that the wire did not.
	if c.ending.exception == nil || q.last.outcome == spec.RunFailed {
		c.ending = q.last.ending
	}
}

// failedRequests holds the calls that a retry may yet continue.
type failedRequests struct {
	mu    sync.Mutex
	byKey map[requestKey][]*failedRequest
}

type failedRequest struct {
	call   *Call
	sent   sentRequest
	result *result
	expiry *time.Timer
}

func (f *failedRequests) add(c *Call, sent sentRequest, r *result) *failedRequest {
	f.mu.Lock()
	defer f.mu.Unlock()
	failed := &failedRequest{call: c, sent: sent, result: r}
	failed.expiry = time.AfterFunc(retryWindow+r.retryAfter, func() {
		if f.remove(failed) {
			c.finish(completed)
		}
	})
	if f.byKey == nil {
		f.byKey = map[requestKey][]*failedRequest{}
	}
	f.byKey[sent.key] = append(f.byKey[sent.key], failed)
	return failed
}

// claim returns the call that sent continues, or nil.
func (f *failedRequests) claim(sent sentRequest) *Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, failed := range slices.Backward(f.byKey[sent.key]) {
		if failed.continuedBy(sent) {
			f.removeLocked(failed)
			return failed.call
		}
	}
	return nil
}

func (f *failedRequest) continuedBy(next sentRequest) bool {
	switch {
	case f.result.redirected || next.redirected:
		return f.result.redirected && next.redirected
	case next.retryCount > 0 && next.retryCount == f.sent.retryCount+1:
		return true
	case f.result.retryAs == spec.RetryAuthRefresh:
		return next.credentials != f.sent.credentials
	}
	return next.retryCount < 0 // an SDK that numbers its tries has begun anew
}

// remove reports whether failed was still waiting.
func (f *failedRequests) remove(failed *failedRequest) bool {
	if failed == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.removeLocked(failed)
}

func (f *failedRequests) removeLocked(failed *failedRequest) bool {
	key := failed.sent.key
	i := slices.Index(f.byKey[key], failed)
	if i < 0 {
		return false
	}
	failed.expiry.Stop()
	if f.byKey[key] = slices.Delete(f.byKey[key], i, i+1); len(f.byKey[key]) == 0 {
		delete(f.byKey, key)
	}
	return true
}
