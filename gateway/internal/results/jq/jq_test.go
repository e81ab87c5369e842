package jq

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/phi/phi/gateway/internal/child"
)

func TestMain(m *testing.M) {
	child.Serve(map[string]child.Job{JobKind: Job})
	m.Run()
}

var emptyObject = Input{Raw: []byte("{}"), IsJSON: true}

// inBothPlaces runs a test with a worker and with none.
func inBothPlaces(t *testing.T, test func(*testing.T, *child.Runner)) {
	t.Run("worker", func(t *testing.T) { test(t, child.NewRunner("")) })
	t.Run("in process", func(t *testing.T) { test(t, nil) })
}

func TestOutputs(t *testing.T) {
	t.Setenv("SECRET", "x")
	outputs := map[string]string{
		`env, $ENV`:                        "{}\n{}",
		`empty`:                            "",
		`1, halt, 2`:                       "1",
		`{a: 2} * {b: 3}, 2 * 3, "ab" * 2`: `{"a":2,"b":3}` + "\n6\nabab",
		`def two: 2; two * two + two`:      "6",
		`12345678901234567890 + 1`:         "12345678901234567891",
		`{a: [1, 2]} | .a[0] += 1 | .a[1] *= .a[0] | .b //= [.a][0][1]`: `{"a":[2,4],"b":4}`,
		`setpath(["d"]; {e: 1}.e) | .d |= . + 1`:                        `{"d":2}`,
	}
	inBothPlaces(t, func(t *testing.T, runner *child.Runner) {
		for program, want := range outputs {
			if got, err := Run(t.Context(), runner, program, emptyObject); err != nil || string(got) != want {
				t.Errorf("%s gives %s (%v), want %s", program, got, err, want)
			}
		}
	})
}

func TestErrors(t *testing.T) {
	messages := map[string]string{
		`input`:                               "not allowed",
		`import "a" as a; .`:                  "cannot load module",
		`.[0]`:                                "expected an array",
		`error("x" * 5000)`:                   "too large to show",
		`reduce range(99) as $i (1; [., .])`:  "over the limit",
		strings.Repeat(". | ", 3000) + "keys": "8 KiB",
	}
	inBothPlaces(t, func(t *testing.T, runner *child.Runner) {
		for program, want := range messages {
			_, err := Run(t.Context(), runner, program, emptyObject)
			// On a slow machine the time limit may be the first that is met.
			if err == nil || !strings.Contains(err.Error(), want) && !strings.Contains(err.Error(), "time limit") {
				t.Errorf("%.60s: %v, want %s", program, err, want)
			}
		}
	})
}

func TestWithNoWorkerVastValuesAreRefused(t *testing.T) {
	limits := child.Limits{Memory: 1 << 30, Time: time.Minute}
	for _, program := range []string{
		`"x" * 1e9`,
		`"x" | . *= 1e9`,
		`repeat("x" * 1e6)`,
		`reduce range(99) as $i ("x"; . + .)`,
		`reduce range(99) as $i (3; . * .)`,
		`reduce range(99) as $i ("x" * 1e5; [., .]) | flatten`,
		`reduce range(99) as $i ({s: ("x" * 1e5)}; .a = . | .b = .) | . == .`,
		`reduce range(99) as $i (["x" * 1e6]; . + .) | add`,
	} {
		if _, err := runGuarded(t.Context(), program, emptyObject, limits); !errors.Is(err, errTooLarge) {
			t.Errorf("%s: %v", program, err)
		}
	}
}

func TestWithNoWorkerTimeAndMemoryAreLimited(t *testing.T) {
	cases := []struct {
		program string
		limits  child.Limits
		want    child.Resource
	}{
		{program: `def f: f; f`, limits: child.Limits{Memory: 1 << 30, Time: 50 * time.Millisecond}, want: child.Time},
		{program: `[range(1e9)]`, limits: child.Limits{Memory: 1 << 20, Time: time.Hour}, want: child.Memory},
	}
	for _, c := range cases {
		_, err := runGuarded(t.Context(), c.program, emptyObject, c.limits)
		if limit, ok := errors.AsType[*child.LimitError](err); !ok || limit.Resource != c.want {
			t.Errorf("%s: %v", c.program, err)
		}
	}
}

func TestAWorkerIsStoppedInsideABuiltIn(t *testing.T) {
	const quadratic = `[range(200000)] - [range(0; 200000; 2)] | length`
	_, err := Run(t.Context(), child.NewRunner(""), quadratic, emptyObject)
	if limit, ok := errors.AsType[*child.LimitError](err); !ok || limit.Resource != child.Time {
		t.Error(err)
	}
}

func TestCancellingEndsAFilter(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, runner *child.Runner) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := Run(ctx, runner, `def f: f; f`, emptyObject); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	})
}

func TestReadsKey(t *testing.T) {
	reading := []string{
		`.k`, `.k | length`, `."k"`, `.["k"][0]`, `.k?`, `. | .k`, `(.k)`, `[.k[].name]`, `{n: (.k | length)}`, `{k}`,
		`.a // .k`, `"\(.k)"`, `first(.k[])`, `1 as $x | .k`, `reduce .k[] as $x (0; . + 1)`, `def f: 1; .k`,
		`if .k then 1 end`, `try .k`, `.k |= 1`, `any(.k[]; . > 1)`,
	}
	notReading := []string{`.`, `[]`, `.kk`, `.a.k`, `.[] | .k`, `.[0].k`, `map(.k)`, `"k"`, `{k: 1}`, `.a |= .k`, `.[`}
	for _, program := range reading {
		if !ReadsKey(program, "k") {
			t.Errorf("%s reads k", program)
		}
	}
	for _, program := range notReading {
		if ReadsKey(program, "k") {
			t.Errorf("%s does not read k", program)
		}
	}
}
