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

// godotenv loses parts of ordinary values, so marks protect them while it reads.
// Each starts with a byte that no text file holds.
const (
	dollarMark    = "\x00d" // for a $: it would drop the $SWORD of pa$SWORD
	backslashMark = "\x00b" // after a \ that escapes nothing: it would drop those of "C:\Users"
	paddingMark   = "\x00p" // for nothing: it would misread a quote after \" or \\, and some comments
)

var (
	dollarOrReference = lazyRegexp(`\$(?:\{([A-Z0-9_]+)\})?`)
	backslashPair     = lazyRegexp(`\\.`)
	assignedName      = lazyRegexp(`^\s*(?:export\s+)?([\w.]+)\s*[=:]`)
	// commentedLine matches NAME=value with no quotes, the start of its comment, and the rest.
	commentedLine = lazyRegexp(`(?m)^([\w .]+=(?:[ \t]*[^\s'"].*?)??)([ \t]+#)(.*)`)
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
	text, inherited := protectDollars(protectBackslashes(protectComments(text)))

	var whole strings.Builder // godotenv sees no variable but those in its text
	for name, value := range inherited {
		whole.WriteString(protectBackslashes(assignment(name, value)) + "\n")
	}
	whole.WriteString(text)
	if expandsTooFar(whole.String()) {
		return nil, errEnvFileTooLarge
	}
	variables, err := godotenv.Unmarshal(whole.String())
	if err != nil {
		return nil, faultAt(text, quotedIn(err))
	}
	for name := range variables {
		if strings.ContainsAny(name, " \t") { // as in "set NAME=value"
			return nil, faultAt(text, name)
		}
	}

	unmark := strings.NewReplacer(dollarMark, "$", `\`+backslashMark, `\`, backslashMark, `\`, paddingMark, "")
	variables = mapValues(variables, unmark.Replace)
	maps.DeleteFunc(variables, func(name, value string) bool {
		inheritedValue, isInherited := inherited[name]
		return name == "" || isInherited && value == inheritedValue
	})
	return variables, nil
}

// protectComments makes a comment start at a line's first " #", even if no value precedes it.
func protectComments(text string) string {
	return commentedLine().ReplaceAllStringFunc(text, func(line string) string {
		parts := commentedLine().FindStringSubmatch(line)
		return parts[1] + paddingMark + parts[2] + strings.ReplaceAll(parts[3], "#", paddingMark+"#")
	})
}

// protectBackslashes leaves only \n, \r, \$, \" and \\ as escapes in double quotes.
func protectBackslashes(text string) string {
	return backslashPair().ReplaceAllStringFunc(text, func(pair string) string {
		switch escaped := pair[1:]; escaped {
		case "n", "r", "$":
			return pair
		case `"`, `\`:
			return pair + paddingMark
		default:
			return `\` + backslashMark + escaped
		}
	})
}

// protectDollars replaces each $ that starts no ${NAME}. It also returns the
// variables of phi's environment that the text refers to.
func protectDollars(text string) (protected string, inherited map[string]string) {
	inherited = map[string]string{}
	protected = dollarOrReference().ReplaceAllStringFunc(text, func(ref string) string {
		if ref == "$" {
			return dollarMark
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

// quotedIn returns the part of the file that godotenv's error quotes.
func quotedIn(err error) string {
	quoted := strings.TrimPrefix(err.Error(), "unterminated quoted value ")
	if _, rest, found := strings.Cut(quoted, " in variable name near "); found {
		quoted, _ = strconv.Unquote(rest)
	}
	return quoted
}

// faultAt names only the line of a faulty part of text, since the part may be a secret.
func faultAt(text, part string) error {
	start := max(0, strings.LastIndex(text, part))
	return fmt.Errorf("line %d is not NAME=VALUE, or leaves a quote open", 1+strings.Count(text[:start], "\n"))
}

// assignment returns the dotenv line that gives a variable its value.
func assignment(name, value string) string {
	if !strings.ContainsAny(value, "'\r\n") {
		return name + "='" + value + "'"
	}
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "$", `\$`)
	return name + `="` + escaper.Replace(value) + `"`
}
