package cli

import (
	"strings"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/cli/internal/hosts"
	"github.com/phi/phi/gateway"
	"github.com/phi/phi/summarize/schema"
)

// scripts pass the words before the cursor to `phi mcp complete`, and take its
// lines as text: a server chooses its tools' names, so none is ever evaluated.
var scripts = map[string]string{
	"bash": `_phi() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    [[ $word == "$2"* ]] && printf -v word %q "$word" && COMPREPLY+=("$word")
  done < <("$1" mcp complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
  [[ ${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _phi phi`,
	"zsh": `#compdef phi
_phi() {
  local -a found
  found=(${(f)"$($words[1] mcp complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -S '' -- ${(M)found:#*=}
  compadd -- ${found:#*=} || _files
}
compdef _phi phi`,
	"fish": `complete -c phi -f -a '(phi mcp complete -- (commandline -opc)[2..] (commandline -ct | string collect --allow-empty) 2>/dev/null)'`,
}

func completionCommand() command {
	return command{
		name: "completion", args: "bash | zsh | fish", summary: "Print a shell's completion script", minArgs: 1, maxArgs: 1,
		help:     "It completes commands, flags, and the stored names of servers, tools and parameters.",
		examples: []string{"completion bash >> ~/.bashrc", "completion zsh >> ~/.zshrc", "completion fish > ~/.config/fish/completions/phi.fish"},
		run: func(s *session) error {
			if scripts[s.arg()] == "" {
				return usageError("no completion for %q; there is one for bash, zsh and fish", s.arg())
			}
			s.out.Data(scripts[s.arg()])
			return nil
		},
	}
}

func completeCommand() command {
	return command{name: "complete", hidden: true, minArgs: 1, maxArgs: many, examples: []string{"complete -- mcp call ''"}, run: func(s *session) error {
		typed := s.args[len(s.args)-1]
		for _, word := range candidates(s, s.args[:len(s.args)-1], typed) {
			if strings.HasPrefix(word, typed) && !strings.ContainsAny(word, "\n\t") {
				s.out.Line("%s", word)
			}
		}
		return nil
	}}
}

// candidates returns what may follow the words before. It starts no server.
func candidates(s *session, before []string, typed string) (found []string) {
	all := commands()
	var words []string
	for i := 0; i < len(before); i++ {
		if !strings.HasPrefix(before[i], "-") {
			words = append(words, before[i])
		} else if takesValue(all, strings.TrimLeft(before[i], "-")) {
			if i++; i == len(before) {
				return nil
			}
		}
	}
	if len(words) == 0 {
		return []string{"mcp"}
	}
	for _, c := range all {
		switch {
		case len(words) == 1 && !c.hidden:
			found = append(found, c.name)
		case len(words) == 1 || c.name != words[1]:
		case strings.HasPrefix(typed, "-"):
			for _, flag := range c.flags {
				found = append(found, "--"+flag.Names()[0])
			}
		case len(words)-2 < c.maxArgs:
			found = arguments(s, c, words[2:])
		}
	}
	return found
}

func arguments(s *session, c command, given []string) (found []string) {
	switch {
	case strings.Contains(c.args, "HOST"):
		return hosts.Names()
	case c.name == "completion":
		return []string{"bash", "zsh", "fish"}
	case c.name == "add":
		for _, p := range config.Presets {
			if len(given) == 0 {
				found = append(found, p.Name)
			}
		}
		return found
	}
	cfg := s.source.Load()
	pool := s.openServers(cfg).pool
	stored := func(server string) (tools []gateway.Entry) {
		if cfg.Server(server) != nil && pool.Server(server).Known() != nil {
			if g, err := s.open(gateway.Options{}); err == nil {
				tools, _ = g.List(s.ctx, server)
			}
		}
		return tools
	}
	switch {
	case c.args == "RULE":
		for _, entry := range cfg.Servers {
			for _, tool := range stored(entry.Name) {
				found = append(found, cfg.RuleFor(entry.Name, tool.Tool))
			}
		}
	case c.args == "QUERY":
	case len(given) == 0 || c.name == "doctor":
		for _, entry := range cfg.Servers {
			found = append(found, entry.Name)
		}
	default:
		for _, tool := range stored(given[0]) {
			if len(given) == 1 {
				found = append(found, tool.Tool)
			} else if tool.Tool == given[1] {
				found = parameters(tool)
			}
		}
	}
	return found
}

func parameters(tool gateway.Entry) (found []string) {
	definition, _ := rawjson.ParseObject(tool.Definition)
	if root, err := schema.Parse(definition.Get("inputSchema")); err == nil {
		for _, name := range (schema.Place{root}).Names() {
			found = append(found, name+"=")
		}
	}
	return found
}
