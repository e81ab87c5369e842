package logs

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const digits = "0123456789"

var (
	// secretStems make a name sound secret wherever they stand in it.
	secretStems = []string{
		"token", "secret", "key", "auth", "pass", "credential", "cookie", "bearer", "signature", "sessionid", "webhook",
	}
	// secretWords do so only as a word of their own: GITHUB_PAT, but not PATH.
	secretWords = []string{"pat", "pwd", "pw", "psk", "jwt", "sig", "salt", "cred", "creds", "otp"}
	// innocentWords hold a stem by chance.
	innocentWords = []string{
		"author", "authors", "authority", "keyword", "keywords", "keyboard", "keyspace", "bypass", "passthrough",
		"passive", "tokenizer",
	}
	// schemes stand before the credential in an Authorization header.
	schemes = []string{"bearer", "basic", "token", "bot", "apikey"}
	// switches are values that say only whether something is on.
	switches = []string{"true", "false", "yes", "no", "on", "off", "none", "null"}
)

// SoundsSecret reports whether a variable, header, key or flag is named like a secret.
func SoundsSecret(name string) bool {
	words := lowerWords(name)
	if slices.Contains(words, "max") { // as in --max-tokens
		return false
	}
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(innocentWords, word) })
	joined := strings.Join(words, "")
	return slices.ContainsFunc(secretStems, func(stem string) bool { return strings.Contains(joined, stem) }) ||
		slices.ContainsFunc(secretWords, func(word string) bool { return slices.Contains(words, word) })
}

// lowerWords splits API_KEY, api-key and apiKey alike.
func lowerWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
		previous = r
	}
	return strings.Fields(spaced.String())
}

// FindSecrets returns what a command line, an address and named values give
// away as secret, by a name or by its place in a URL.
func FindSecrets(command []string, address string, named ...map[string]string) []string {
	secrets := secretsInURL(address)
	for i, word := range command {
		style := asOneWord
		if i > 0 && isShellFlag(command[i-1]) {
			style = asShellLine
		}
		secrets = append(secrets, secretsInText(word, style)...)
		if name := nameOfArgument(command, i); SoundsSecret(name) && !strings.HasPrefix(word, "-") {
			secrets = append(secrets, secretsInValue(name, word)...)
		}
	}
	for _, values := range named {
		for name, value := range values {
			secrets = append(secrets, secretsInValue(name, value)...)
		}
	}
	return secrets
}

func isShellFlag(word string) bool {
	return slices.Contains([]string{"-c", "-lc", "-ic", "-ec", "/c", "-command"}, strings.ToLower(word))
}

// nameOfArgument returns the earlier word that names command[i], or "": a flag,
// or the NAME of --header NAME VALUE.
func nameOfArgument(command []string, i int) string {
	if i == 0 {
		return ""
	}
	previous := command[i-1]
	switch {
	case strings.HasPrefix(previous, "-") && !strings.Contains(previous, "="):
		return previous
	case isScheme(previous):
		return "Authorization"
	case i < 2 || strings.ContainsAny(strings.TrimSuffix(previous, ":"), "=: "):
		return ""
	}
	switch command[i-2] {
	case "-H", "--header", "--headers":
		return previous
	case "-e", "--env":
		if !slices.Contains(command[:i], "run") { // in `docker run -e NAME IMAGE` no value follows
			return previous
		}
	}
	return ""
}

func isScheme(word string) bool { return slices.Contains(schemes, strings.ToLower(word)) }

// secretsInValue returns a value that is named like a secret, and any secret that lies within it.
func secretsInValue(name, value string) []string {
	secrets := secretsInText(value, asOneWord)
	if SoundsSecret(name) && isWorthHiding(value) {
		secrets = append(secrets, withParts(value)...)
	}
	return secrets
}

func secretsInText(text string, style textStyle) []string {
	var secrets []string
	for _, value := range valuesAfterSecretNames(text, style) {
		secrets = append(secrets, withParts(value)...)
	}
	if style == asOneWord {
		secrets = append(secrets, secretsInURL(text)...)
	}
	for word := range strings.FieldsFuncSeq(text, isBlankOrQuote) {
		if word != text || style != asOneWord {
			secrets = append(secrets, secretsInURL(word)...)
		}
	}
	return secrets
}

func isBlankOrQuote(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\'' }

// withParts returns a secret with those of its parts that may be printed alone.
func withParts(secret string) []string {
	parts := []string{secret}
	if scheme, credential, found := strings.Cut(secret, " "); found && isScheme(scheme) && isWorthHiding(credential) {
		parts = append(parts, credential)
	}
	for line := range strings.Lines(secret) { // logs are masked a line at a time
		if trimmed := strings.TrimSpace(line); len(trimmed) >= minPlainValue {
			parts = append(parts, trimmed)
		}
	}
	return parts
}

// reference matches a value that only names a variable, which a listing should show.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\w+ )?(?:\$\{[\w:]+(?::-)?\}|\$[A-Z]+|\$[A-Z0-9]+(?:_[A-Z0-9]+)+)$`)
})

// isWorthHiding is false for a switch, a reference to a variable and the path of a file.
func isWorthHiding(value string) bool {
	isSwitch := slices.Contains(switches, strings.ToLower(value))
	if len(strings.TrimSpace(value)) < 2 || isSwitch || isScheme(value) {
		return false
	}
	if strings.Contains(value, "$") && reference().MatchString(value) {
		return false
	}
	if strings.ContainsAny(value, `/\.`) && !strings.HasPrefix(value, `\\`) { // a look at \\host would dial it
		_, err := os.Stat(value)
		return err != nil
	}
	return true
}

// secretsInURL takes text apart by hand, since a mistyped URL holds secrets too.
func secretsInURL(text string) []string {
	var secrets []string
	base, query, _ := strings.Cut(text, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); SoundsSecret(name) || len(value) >= minPlainValue {
			secrets = append(secrets, withUnescaped(value)...)
		}
	}
	_, rest, hasScheme := strings.Cut(base, "://")
	if !hasScheme {
		return append(secrets, secretsInBareAddress(base)...)
	}

	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		if !strings.Contains(user, "/") {
			secrets = append(secrets, secretsInLogin(user, password)...)
		}
	}
	for _, segment := range strings.Split(rest, "/")[1:] { // some hosts put the key in the path
		if len(segment) >= 20 && strings.ContainsAny(segment, digits) {
			secrets = append(secrets, withUnescaped(segment)...)
		}
	}
	return secrets
}

// bareAddress matches user:password@host, as databases take it, but neither
// npm:package@1.0 nor image:tag@sha256:….
var bareAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|=)([\w.-]+):([^@\s]\S*)@(?:tcp\(|unix\(|[\w.-]+(?::\d+(?:/|$)|/))`)
})

func secretsInBareAddress(text string) []string {
	if !strings.Contains(text, "@") {
		return nil
	}
	match := bareAddress().FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	return secretsInLogin(match[1], match[2])
}

func secretsInLogin(user, password string) []string {
	secrets := withUnescaped(cmp.Or(password, user))
	if login, err := url.PathUnescape(user + ":" + password); err == nil && len(secrets) > 0 {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(login))) // as a header has it
	}
	return secrets
}

func withUnescaped(secret string) []string {
	if !isWorthHiding(secret) {
		return nil
	}
	if plain, err := url.QueryUnescape(secret); err == nil && isWorthHiding(plain) {
		return []string{secret, plain}
	}
	return []string{secret}
}
