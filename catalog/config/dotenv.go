package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"github.com/phi/phi/catalog/jsonc"
)

// maxEnvFileSize bounds an env file as it is written, and with its references expanded.
const maxEnvFileSize = 1 << 20

var errEnvFileTooLarge = errors.New("it is larger than 1 MiB, or would be with its variables expanded")

// literalDollar stands for a $ while godotenv reads, which would take the
// $SWORD of pa$SWORD for a variable and drop it. No text file holds this byte.
const literalDollar = "\x00"

var (
	dollarOrReference = lazyRegexp(`\$(?:\{([A-Z0-9_]+)\})?`)
	assignedName      = lazyRegexp(`^\s*(?:export\s+)?([\w.]+)\s*[=:]`)
	// commentAsValue matches NAME= # remark, which godotenv reads as a value.
	commentAsValue = lazyRegexp(`(?m)^([\w .]+=)[ \t]+#.*`)
)

// lazyRegexp compiles on first use, so that a start pays for no pattern that it does not need.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// parseEnvFile expands ${NAME} from the lines above it or phi's environment,
// and takes every other $ literally.
func parseEnvFile(raw []byte) (map[string]string, error) {
	if len(raw) > maxEnvFileSize {
		return nil, errEnvFileTooLarge
	}
	decoded, err := jsonc.Decode(raw)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded)) + "\n"
	text = commentAsValue().ReplaceAllString(text, "$1")
	text, inherited := protectDollars(text)

	var whole strings.Builder // godotenv sees no variable but those in its text
	for name, value := range inherited {
		whole.WriteString(assignment(name, value) + "\n")
	}
	whole.WriteString(text)
	if expandsTooFar(whole.String()) {
		return nil, errEnvFileTooLarge
	}
	variables, err := godotenv.Unmarshal(whole.String())
	if err != nil {
		return nil, fmt.Errorf("line %d is not NAME=VALUE, or leaves a quote open", faultyLine(text, err))
	}

	maps.DeleteFunc(variables, func(name, value string) bool {
		inheritedValue, isInherited := inherited[name]
		return name == "" || isInherited && value == inheritedValue
	})
	restoreDollars := func(value string) string { return strings.ReplaceAll(value, literalDollar, "$") }
	return mapValues(variables, restoreDollars), nil
}

// protectDollars replaces each $ that starts no ${NAME}. It also returns the
// variables of phi's environment that the text refers to.
func protectDollars(text string) (protected string, inherited map[string]string) {
	inherited = map[string]string{}
	protected = dollarOrReference().ReplaceAllStringFunc(text, func(ref string) string {
		if ref == "$" {
			return literalDollar
		}
		name := strings.Trim(ref, "${}")
		if value, set := getenv(name); set {
			inherited[name] = value
		}
		return ref
	})
	return protected, inherited
}

// expandsTooFar adds up the sizes of the values: forty lines of A=${A}${A} would fill the memory.
func expandsTooFar(text string) bool {
	sizes := map[string]int{}
	name := "" // a value in quotes may go on for several lines
	total := 0
	for line := range strings.Lines(text) {
		size := len(line)
		for _, ref := range dollarOrReference().FindAllStringSubmatch(line, -1) {
			size += sizes[ref[1]]
		}
		if match := assignedName().FindStringSubmatch(line); match != nil {
			name = match[1]
		}
		sizes[name] += size
		total += size
		if total > maxEnvFileSize {
			return true
		}
	}
	return false
}

// faultyLine finds the text that godotenv's error quotes, which may be a
// secret, and returns its line number.
func faultyLine(text string, err error) int {
	quoted := strings.TrimPrefix(err.Error(), "unterminated quoted value ")
	if _, rest, found := strings.Cut(quoted, " in variable name near "); found {
		quoted, _ = strconv.Unquote(rest)
	}
	start := max(0, strings.LastIndex(text, quoted))
	return 1 + strings.Count(text[:start], "\n")
}

// assignment returns the dotenv line that gives a variable its value.
func assignment(name, value string) string {
	if !strings.ContainsAny(value, "'\r\n") && !strings.HasSuffix(value, `\`) {
		return name + "='" + value + "'"
	}
	if strings.HasSuffix(value, `"`) || strings.HasSuffix(value, `\`) {
		return name + "=" + value // godotenv misreads these before a closing quote
	}
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "$", `\$`)
	return name + `="` + escaper.Replace(value) + `"`
}
