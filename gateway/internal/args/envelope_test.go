package args_test

import (
	"strings"
	"testing"

	"github.com/phi/phi/gateway/internal/args"
)

func compile(schema string) *args.Schema {
	return args.Compile([]byte(`{"inputSchema": ` + schema + `}`))
}

// send returns what an mcp_call comes to: "server/tool{arguments}|jq", or the error.
func send(schema, envelope string) string {
	e, err := args.Open([]byte(envelope))
	if err != nil {
		return err.Error()
	}
	s := compile(schema)
	arguments, _, err := e.Arguments(s)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSuffix(e.Server+"/"+e.Tool+string(s.Prepare(arguments).Args.JSON())+"|"+e.JQ, "|")
}

const (
	plainTool  = `{"properties": {"n": {"type": "integer"}, "s": {"type": "string"}}}`
	closedTool = `{"properties": {"n": {"type": "integer"}}, "additionalProperties": false}`
	openTool   = `{"properties": {"n": {"type": "integer"}}, "additionalProperties": true}`
	// clashingTool has parameters with the names of the envelope's keys.
	clashingTool = `{"properties": {"args": {"type": "array"}, "arguments": {"type": "string"},
		"server": {}, "tool": {}, "jq": {}}}`
)

func TestEnvelopes(t *testing.T) {
	// For each schema: what follows the names in the envelope, and what the tool gets.
	for schema, cases := range map[string]map[string]string{
		plainTool: {
			`"args": null`:                              `{}`,
			`"args": " "`:                               `{}`,
			`"args": "{\"n\": 1}"`:                      `{"n":1}`,
			`"args": {}, "arguments": {"n": 1}`:         `{"n":1}`,
			`"n": 1, "wait_for_previous": false`:        `{"n":1}`,
			`"args": {"s": "x"}, "n": 1, "host_key": 2`: `{"s":"x","n":1}`,
			`"args": {"args": {"n": 1}}`:                `{"n":1}`,
			`"args": {"tool": "t", "n": 1}`:             `{"tool":"t","n":1}`,
			`"args": {"n": 1, "jq": ".a"}`:              `{"n":1}|.a`,
			`"args": {"n": 1, "jq": ".a"}, "jq": ".a"`:  `{"n":1}|.a`,
			`"args": {"args": {"n": 1, "jq": ".a"}}`:    `{"n":1}|.a`,
			`"args": {"jq": 5}`:                         `{"jq":5}`,

			`"args": {"server": "a", "tool": "t", "n": 1}`:                       `{"n":1}`,
			`"args": {"server": "a", "tool": "t", "args": {"n": 1}, "jq": ".a"}`: `{"n":1}|.a`,
		},
		closedTool: {
			`"args": {"tool": "t", "n": 1}`:          `{"n":1}`,
			`"args": {"n": 1, "toolSummary": "one"}`: `{"n":1}`,
		},
		openTool: {
			`"args": {"tool": "t"}`:                        `{"tool":"t"}`,
			`"args": {"server": "a", "tool": "t", "n": 1}`: `{"server":"a","tool":"t","n":1}`,
			`"args": {"tool": "t", "args": {"n": 1}}`:      `{"n":1}`,
		},
		`{"type": "object"}`: {
			`"args": {"tool": "t", "n": 1}`: `{"tool":"t","n":1}`,
			`"args": {"args": {"n": 1}}`:    `{"args":{"n": 1}}`,
		},
		clashingTool: {
			`"args": ["-l"]`:        `{"args":["-l"]}`,
			`"arguments": "x"`:      `{"arguments":"x"}`,
			`"arguments": {"jq":1}`: `{"jq":1}`,
			`"args": {"jq": ".a"}`:  `{"jq":".a"}`,

			`"args": {"server": "a", "tool": "t", "args": []}`: `{"server":"a","tool":"t","args":[]}`,
		},
	} {
		for rest, want := range cases {
			if got := send(schema, `{"server": "a", "tool": "t", `+rest+`}`); got != "a/t"+want {
				t.Errorf("%s with %s\n got %s\nwant a/t%s", schema, rest, got, want)
			}
		}
	}
}

func TestOddEnvelopes(t *testing.T) {
	for envelope, want := range map[string]string{
		`{"server": "a", "tool": "t"}`:                             `a/t{}`,
		`{"args": {"server": "a", "tool": "t", "args": {"n": 1}}}`: `a/t{"n":1}`,
		`{"tool": "t", "args": {"n": 1}, "n": 2}`:                  "both in args and beside it",
		`{"tool": "t", "args": {"jq": ".a"}, "jq": ".b"}`:          "both in args and beside it",
		`{"tool": "t", "args": {"n": 1}, "arguments": {"n": 2}}`:   "both args and arguments",
		`{"tool": "t", "args": "{oops"}`:                           "args must be a JSON object",
		`{"tool": "t", "args": [1]}`:                               "args must be a JSON object",
		`{"tool": 5}`:                                              "tool must be a string",
	} {
		if got := send(plainTool, envelope); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", envelope, got, want)
		}
	}
}

func TestAJQGoesBackToAToolThatComesToDeclareIt(t *testing.T) {
	e := args.Plain("a", "t", []byte(`{"jq": ".a"}`))
	if arguments, _, _ := e.Arguments(compile(plainTool)); e.JQ != ".a" || len(arguments) > 0 {
		t.Errorf("the filter is %q, and the arguments %s", e.JQ, arguments.JSON())
	}
	if arguments, _, _ := e.Arguments(compile(clashingTool)); e.JQ != "" || arguments.Text("jq") != ".a" {
		t.Errorf("the filter is %q, and the arguments %s", e.JQ, arguments.JSON())
	}
}
