package gateway_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualsFunctionsAreThoseThatRun(t *testing.T) {
	manual, err := os.ReadFile("../docs/library.md")
	equal(t, err, nil)
	example, err := os.ReadFile("example_test.go")
	equal(t, err, nil)
	functions := regexp.MustCompile(`(?ms)^func .*?^}$`).FindAllString(string(manual), -1)
	equal(t, len(functions), 3)
	for _, function := range functions {
		if !strings.Contains(string(example), function) {
			t.Errorf("example_test.go lacks:\n%s", function)
		}
	}
}
