package hosts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
)

// A converter turns one host's entry into phi's.
type converter struct {
	*Move
	host *Host
	err  error // the first thing that cannot be carried over
}

// harmless fields say nothing of how a server runs or what it may do.
var harmless = []string{"name", "source", "gallery", "version", "icon", "alwaysLoad", "required", "fromMarketplace", "remoteConfigured", "lazy"}

// same fields mean to phi what they mean to the host.
var same = []string{
	"description", "enabled", "disabled", "permission", "allowedTools", "init_timeout", "startupTimeoutMs",
	"requestTimeoutMs", "idleTimeoutMs", "maxResultChars", "validate", "inheritEnv", "pin", "shared",
}

func (h *Host) convert(m *Move, raw json.RawMessage) error {
	c := &converter{Move: m, host: h}
	c.object(raw)
	e := &m.entry
	if len(e.Command) == 1 && len(e.Args) == 0 && !strings.ContainsAny(strings.SplitN(e.Command[0], " ", 2)[0], `/\`) {
		if words, err := shellquote.Split(e.Command[0]); err == nil && len(words) > 1 { // some hosts take a whole line
			e.Command, e.Args = words[:1], words[1:]
		}
	}
	if e.URL != "" && len(e.Command) == 0 {
		e.Transport = cmp.Or(e.Transport, h.untypedURL)
	}
	if h.asks {
		e.Permission = cmp.Or(e.Permission, config.Confirm)
	}
	if c.err == nil && len(e.Command) == 0 && e.URL == "" && h.variables != ours {
		return errors.New("it has neither a command nor a url")
	}
	return cmp.Or(c.err, e.Check(m.Name))
}

func (c *converter) object(raw json.RawMessage) {
	members, err := rawjson.ParseObject(raw)
	if err != nil {
		c.fail(errors.New("it is not an object"))
	}
	seen := map[string]bool{}
	for _, m := range members {
		if seen[m.Name] && !strings.HasPrefix(m.Name, "//") {
			c.fail(fmt.Errorf("duplicate key %q", m.Name))
		}
		if seen[m.Name] = true; rawjson.KindOf(m.Value) != "null" {
			c.field(m.Name, m.Value)
		}
	}
}

func (c *converter) fail(err error) { c.err = cmp.Or(c.err, err) }

// value reads a field. Its fault does not quote it, since it may be a secret.
func value[T any](c *converter, name string, raw json.RawMessage) (v T) {
	if json.Unmarshal(raw, &v) != nil {
		c.fail(fmt.Errorf("its %s has a form that phi cannot read", name))
	}
	return v
}

func (c *converter) field(name string, raw json.RawMessage) {
	e := &c.entry
	switch nested := rawjson.KindOf(raw) == "object"; {
	case slices.Contains(harmless, name), strings.HasPrefix(name, "//"), strings.HasPrefix(name, "_"), strings.HasPrefix(name, "$"):
	case slices.Contains(same, name):
		if json.Unmarshal(rawjson.Object{{Name: name, Value: raw}}.JSON(), e) != nil {
			c.fail(fmt.Errorf("its %s has a form that phi cannot read", name))
		}
	case nested && (name == "transport" || name == "command"):
		c.object(raw)
	case name == "type" || name == "transport" || name == "transportType":
		kind := value[string](c, name, raw)
		if e.Transport = strings.ToLower(kind); slices.Contains([]string{"stdio", "local", "remote"}, e.Transport) {
			e.Transport = "" // it follows from the rest
		} else if strings.HasSuffix(e.Transport, "http") {
			e.Transport = config.HTTP
		}
	case c.launch(name, raw) || c.timeout(name, raw) || c.filter(name, raw):
	case slices.Contains([]string{"false", "{}", "[]", `""`}, string(raw)): // whatever it is, it is not in use
	default:
		c.fail(fmt.Errorf("phi has nothing like its %q", name))
	}
}

// launch reads the fields that say what to start or connect to.
func (c *converter) launch(name string, raw json.RawMessage) bool {
	e := &c.entry
	switch name {
	case "command", "path":
		e.Command = c.words(name, raw)
	case "args":
		e.Args = c.words(name, raw)
	case "env", "environment":
		c.table(&e.Env, name, raw, c.text)
	case "cwd":
		e.Cwd = c.text(value[string](c, name, raw))
	case "url", "serverUrl", "httpUrl":
		if e.URL = c.text(value[string](c, name, raw)); name == "httpUrl" {
			e.Transport = config.HTTP
		}
	case "headers", "http_headers":
		c.table(&e.Headers, name, raw, c.text)
	case "env_http_headers":
		c.table(&e.Headers, name, raw, func(variable string) string { return "${" + variable + "}" })
	case "bearer_token_env_var":
		c.table(&e.Headers, name, rawjson.Object{{Name: "Authorization", Value: raw}}.JSON(), func(variable string) string { return "Bearer ${" + variable + "}" })
	case "env_vars":
		c.forward = value[config.Words](c, name, raw)
	case "oauth", "auth":
		c.oauth(name, raw)
	default:
		return false
	}
	return true
}

func (c *converter) text(text string) string {
	text, err := cmp.Or(c.site.variables, c.host.variables).translate(text, c.site.root)
	c.fail(err)
	return text
}

func (c *converter) words(name string, raw json.RawMessage) config.Words {
	var words config.Words
	for _, word := range value[config.Words](c, name, raw) {
		words = append(words, c.text(word))
	}
	return words
}

func (c *converter) table(into *map[string]config.Text, name string, raw json.RawMessage, convert func(string) string) {
	for key, text := range value[map[string]*config.Text](c, name, raw) {
		if *into == nil {
			*into = map[string]config.Text{}
		}
		if text != nil {
			(*into)[key] = config.Text(convert(string(*text)))
		}
	}
}

func (c *converter) oauth(name string, raw json.RawMessage) {
	members, _ := rawjson.ParseObject(raw) // true and false leave it to discovery
	var o config.OAuth
	for _, m := range members {
		switch strings.ToLower(strings.ReplaceAll(m.Name, "_", "")) {
		case "clientid":
			o.ClientID = c.text(value[string](c, name, m.Value))
		case "clientsecret":
			o.ClientSecret = c.text(value[string](c, name, m.Value))
		case "scope", "scopes":
			o.Scopes = strings.Fields(strings.Join(value[config.Words](c, name, m.Value), " "))
		case "callbackport":
			o.CallbackPort = value[config.Amount](c, name, m.Value)
		case "enabled":
			continue
		default:
			c.fail(fmt.Errorf("phi has nothing like its %q", name+"."+m.Name))
		}
		c.entry.OAuth = &o
	}
}

func (c *converter) timeout(name string, raw json.RawMessage) bool {
	milliseconds := func(unit time.Duration) *config.Amount {
		return new(value[config.Amount](c, name, raw) * config.Amount(unit/time.Millisecond))
	}
	switch e := &c.entry; name {
	case "timeout":
		if c.host.timeoutUnit == 0 {
			break // the host ignores it too
		}
		if e.RequestTimeoutMs = milliseconds(c.host.timeoutUnit); *e.RequestTimeoutMs > 60_000 { // it bounded the start as well
			e.StartupTimeoutMs = e.RequestTimeoutMs
		}
	case "startup_timeout_sec":
		e.StartupTimeoutMs = milliseconds(time.Second)
	case "startup_timeout_ms":
		e.StartupTimeoutMs = milliseconds(time.Millisecond)
	case "tool_timeout_sec":
		e.RequestTimeoutMs = milliseconds(time.Second)
	default:
		return false
	}
	return true
}

// approvals maps Codex's modes to lists of rules.
var approvals = map[string]string{"approve": allow, "prompt": ask}

// filter reads the fields that say which tools may run.
func (c *converter) filter(name string, raw json.RawMessage) bool {
	tools := func() (globs config.Words) {
		for _, tool := range value[config.Words](c, name, raw) {
			tool, _, _ = strings.Cut(tool, "(") // Gemini allows "tool(arguments)"
			globs = append(globs, config.EscapeGlob(tool))
		}
		return globs
	}
	switch name {
	case "includeTools", "enabled_tools":
		c.entry.AllowedTools = append(config.Words{}, tools()...)
	case "excludeTools", "disabled_tools", "disabledTools":
		c.addRules(deny, c.site.root, tools()...)
	case "autoApprove", "alwaysAllow":
		c.addRules(allow, c.site.root, tools()...)
	case "trust":
		c.trusted = bool(value[config.Switch](c, name, raw))
	case "default_tools_approval_mode":
		list := approvals[value[string](c, name, raw)]
		if c.trusted = list == allow; list == ask {
			c.entry.Permission = config.Confirm
		}
	case "tools":
		members, _ := rawjson.ParseObject(raw)
		for _, tool := range members {
			settings, _ := rawjson.ParseObject(tool.Value)
			if len(settings.With("approval_mode", nil)) > 0 || settings == nil {
				return false
			} else if list := approvals[settings.Text("approval_mode")]; list != "" {
				c.addRules(list, c.site.root, config.EscapeGlob(tool.Name))
			}
		}
		return members != nil
	default:
		return false
	}
	return true
}
