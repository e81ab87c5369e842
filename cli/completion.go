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
  found=(${(f)"$($words[1] mcp complete -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
  if (( $#found )); then
    compadd -S '' -- ${(M)found:#*=}
    compadd -- ${found:#*=}
    return 0
  fi
  compset -P 1 '*='
  _files
}
compdef _phi phi`,
	"fish": `function __phi_complete
  set -l typed (commandline -ct)
  set -l found (phi mcp complete -- (commandline -opc)[2..] "$typed" 2>/dev/null)
  set -q found[1]; and printf '%s\n' $found; or __fish_complete_path "$typed"
end
complete -c phi -f -a '(__phi_complete)'`,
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
