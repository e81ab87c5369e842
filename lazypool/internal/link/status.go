package link

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/phi/phi/lazypool/rpc"
)

const (
	maxRefusalSize = 1 << 20
	maxQuotedBody  = 300
)

// A StatusError is an HTTP response that refused a request.
type StatusError struct {
	Code int
	// Body is the response's text, if that is short.
	Body string
	// RetryAfter is how long the server asked to be left alone, or 0.
	RetryAfter time.Duration

	inner    *rpc.Error // the JSON-RPC error in the body, if any
	isAnswer bool       // that error carries the request's own id
}

func (e *StatusError) Error() string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Code, http.StatusText(e.Code)))
	if e.Body == "" {
		return status
	}
	return status + ": " + e.Body
}

// Unwrap returns the JSON-RPC error in the body, if it is about the request.
// With a 400 it is, though the server may not have got as far as the id.
func (e *StatusError) Unwrap() error {
	if e.inner != nil && (e.isAnswer || e.Code == http.StatusBadRequest) {
		return e.inner
	}
	return nil
}

// StatusOf returns the HTTP status that err reports, or 0.
func StatusOf(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Code
	}
	return 0
}

// readRefusal closes the response to the request id, and returns it as an error.
func readRefusal(resp *http.Response, id json.RawMessage) *StatusError {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxRefusalSize))
	refusal := &StatusError{Code: resp.StatusCode, RetryAfter: retryAfter(resp.Header)}
	text := string(body)
	if m, err := parse(firstMessage(body)); err == nil && m.Error != nil {
		refusal.inner = m.Error
		refusal.isAnswer = sameID(m.ID, id)
		text = m.Error.Error()
	}
	// A whole page says nothing, and cutting it could halve a secret.
	text = strings.Join(strings.Fields(text), " ")
	if len(text) <= maxQuotedBody && !strings.HasPrefix(text, "<") {
		refusal.Body = text
	}
	return refusal
}

// firstMessage returns a body that is JSON, or the data of its first event.
func firstMessage(body []byte) []byte {
	in := bufio.NewReader(bytes.NewReader(body))
	if startsAsJSON(in) {
		return bytes.TrimPrefix(body, []byte(byteOrderMark))
	}
	var first []byte
	_ = new(eventStream).read(in, func(e event) bool {
		first = e.data
		return false
	})
	return first
}

// retryAfter reads the header, which holds seconds or a date.
func retryAfter(header http.Header) time.Duration {
	const longest = 365 * 24 * time.Hour
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		wait := time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
		return max(wait, minRetry)
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date")) // the server's clock may differ from ours
	if err != nil {
		now = time.Now()
	}
	return max(date.Sub(now), minRetry)
}
