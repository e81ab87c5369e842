package results

import (
	"context"
	"encoding/json"

	"github.com/phi/phi/gateway/internal/child"
)

// A Shaper fits results to their reader. It is a small value, made for each call.
type Shaper struct {
	Store   *Store
	Runner  *child.Runner
	Scripts bool // whether notes may point to phi/run
}

// CheckFilter reports why jq is no valid filter, or nil.
func CheckFilter(jq string) error {
	if jq == "" {
		return nil
	}
	_, err := Compile(jq)
	return err
}

// Shape filters a result for a model, and gives a preview if it is over limit.
func (s Shaper) Shape(ctx context.Context, r Result, jq string, limit int) Result {
	var filter *Filter
	if jq != "" {
		filter, _ = Compile(jq)
	}
	return s.Store.Shape(ctx, r, filter, limit)
}

// Page gives the first page of one of phi's own answers.
func (s Shaper) Page(r Result, limit int) Result { return s.Store.cut(r, limit) }

// A FilterError says that a filter failed on the result of a call that ran.
type FilterError struct {
	Cause   error
	ID      string // of the stored result, or "" if it could not be stored
	Outline string // "" unless the result is JSON
}

func (e *FilterError) Error() string { return "jq failed: " + e.Cause.Error() }
func (e *FilterError) Unwrap() error { return e.Cause }

// Filter gives a filter's whole output, for a person.
func (s Shaper) Filter(ctx context.Context, r Result, jq string) (Result, error) {
	if jq == "" || r.IsError() {
		return r, nil
	}
	filter, err := Compile(jq)
	var text []byte
	if err == nil {
		text, err = filter.run(ctx, whole{text: r.Text(), structured: r.structured()})
	}
	if err != nil {
		id, _ := s.Store.Save(r)
		raw, _ := r.Value()
		return r, &FilterError{Cause: err, ID: id, Outline: Outline(raw, maxOutline)}
	}
	return r.withText(text), nil
}

// Read answers a query about a stored result.
func (s Shaper) Read(ctx context.Context, q Query, limit int) (Result, error) {
	return s.Store.Read(ctx, q, limit)
}

// Save stores a whole result.
func (s *Store) Save(r Result) (id string, err error) {
	return s.save(whole{text: r.Text(), structured: r.structured()})
}

// Value returns a stored result as jq and scripts see it.
func (s *Store) Value(id string) (raw []byte, isJSON bool, err error) {
	w, err := s.load(id)
	return w.json(), json.Valid(w.json()), err
}

// Outline shows the shape of a JSON object or array. It gives "" for any other text.
func Outline(raw []byte, maxChars int) string {
	text := outline(raw)
	if text == "" {
		return ""
	}
	return string(headOf([]byte(text[len("\nJSON outline: "):]), maxChars, 0))
}
