package logs_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phi/phi/logs"
	"github.com/phi/phi/testdata/seeded"
)

// A crash is what a runtime prints, given how deep the stack was.
type crash func(depth int) string

const cause = "the vault is sealed"

var crashes = map[string]crash{
	"Node": func(depth int) string {
		return "/app/index.js:3\n  throw error;\n  ^\n\nError: " + cause + "\n" +
			strings.Repeat("    at open (/app/vault.js:12:9)\n", depth) +
			"    at main (/app/index.js:3:1) {\n  code: 'SEALED',\n  config: {\n    retries: 3\n  }\n}\n" +
			"\nNode.js v24.1.0\n"
	},
	"Node, with a list": func(depth int) string {
		return "Error: " + cause + "\nRequire stack:\n" + strings.Repeat("- /app/vault.js\n", depth) +
			strings.Repeat("    at load (node:internal/modules/cjs/loader:1401:15)\n", 10) + "\nNode.js v24.1.0\n"
	},
	"Node, with a nested cause": func(depth int) string {
		return "TypeError: fetch failed\n" + strings.Repeat("    at main (/app/index.js:3:1)\n", depth) +
			"  [cause]: Error: " + cause + "\n" + strings.Repeat("      at connect (node:net:1637:16)\n", depth) +
			"    errno: -111,\n    port: 8200\n  }\n}\n"
	},
	"Node, under a launcher": func(depth int) string {
		return "Error: " + cause + "\n" + strings.Repeat("    at /app/index.js:3:1\n", depth) +
			strings.Repeat("npm error command failed\n", 15)
	},
	"Python": func(depth int) string {
		const frame = "  File \"/app/vault.py\", line 7, in open\n    return unseal()\n           ^^^^^^^^\n"
		return "Traceback (most recent call last):\n" + strings.Repeat(frame, depth) + "RuntimeError: " + cause + "\n"
	},
	"Python, in a group": func(depth int) string {
		frames := strings.Repeat("    |   File \"/app/vault.py\", line 7, in open\n    |     unseal()\n", depth)
		return "  + Exception Group Traceback (most recent call last):\n" + frames +
			"  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)\n  +-+------- 1 -------\n" +
			"    | Traceback (most recent call last):\n" + frames + "    | RuntimeError: " + cause + "\n    +-------\n"
	},
	"Go": func(depth int) string {
		frames := strings.Repeat("main.open(0x1, {0x2, 0x3})\n\t/app/vault.go:7 +0x25\n", depth)
		return "panic: " + cause + "\n[signal SIGSEGV]\n\ngoroutine 1 [running]:\n" + frames +
			strings.Repeat("\ngoroutine 7 [select]:\n"+frames, 60) + "exit status 2\n"
	},
	"Java": func(depth int) string {
		frames := strings.Repeat("\tat app.Vault.open(Vault.java:7)\n", depth)
		return "Exception in thread \"main\" java.lang.Error\n" + frames +
			"Caused by: java.io.IOException: " + cause + "\n" + frames + "\t... 3 more\n"
	},
	"no trace": func(int) string { return cause + "\n" },
}

func TestTheTailHoldsTheCauseOnce(t *testing.T) {
	for name, crash := range crashes {
		t.Run(name, func(t *testing.T) {
			seeded.Check(t, func(t *rapid.T) {
				chatter := strings.Repeat("loading a plugin\n", rapid.IntRange(0, 100).Draw(t, "chatter"))
				output := chatter + crash(rapid.IntRange(1, 40).Draw(t, "depth"))
				log := logs.Open("", logs.Mask{})
				log.Capture(strings.NewReader(output))
				log.Capture(strings.NewReader(output)) // a second try at starting
				tail := log.Tail()
				if text := strings.Join(tail, "\n"); strings.Count(text, cause) != 1 || len(tail) > 25 {
					t.Fatal(text)
				}
			})
		})
	}
}

func TestTheTailOfPlainOutputIsItsLastLines(t *testing.T) {
	log := logs.Open("", logs.NewMask(nil, "", map[string]string{"TOKEN": "a-long-secret"}))
	log.Capture(strings.NewReader(strings.Repeat("x\n", 100) + "bad token a-long-secret"))
	if got := strings.Join(log.Tail(), " "); got != "x x x x x x x x x bad token ***" {
		t.Error(got)
	}
}
