package cli

import (
	"maps"
	"slices"
)

// completionScripts pass the words before the cursor to `phi mcp complete`, and take its
// lines as text: a server chooses its tools' names, so none is ever evaluated.
var completionScripts = map[string]string{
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
	"fish": `complete -c phi -f -a '(phi mcp complete -- (commandline -opc)[2..] ` +
		`(commandline -ct | string collect --allow-empty) 2>/dev/null)'`,
}

func completionCommand() command {
	return command{
		name:    "completion",
		args:    "bash | zsh | fish",
		summary: "Print a shell's completion script",
		help:    "It completes commands, flags, fields, rules, servers, and the stored tools and parameters.",
		examples: []string{
			"completion bash >> ~/.bashrc",
			"completion zsh >> ~/.zshrc",
			"completion fish > ~/.config/fish/completions/phi.fish",
		},
		minArgs:  1,
		maxArgs:  1,
		run:      printCompletionScript,
		complete: func(*session, []string) []string { return slices.Sorted(maps.Keys(completionScripts)) },
	}
}

func printCompletionScript(s *session) error {
	script, found := completionScripts[s.arg()]
	if !found {
		return usageError("no completion for %q; there is one for bash, zsh and fish", s.arg())
	}
	s.out.Data(script)
	return nil
}
