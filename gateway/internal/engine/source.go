package engine

import (
	"regexp"
	"slices"
	"strings"

	"modernc.org/quickjs"
)

// These are compiled where they are used, since every phi would pay for them at its start.
const (
	fencePattern = "(?s)^(\\s*)(?:```+|~~~+)(?:[\\w+-]*[ \\t\\r]*(\n))?(.*?)(?:```+|~~~+)\\s*$"
	// functionStart matches code that opens with a function, or with a function that is called at once.
	functionStart = `^(?:\s|//[^\n]*\n|/\*(?s:.*?)\*/)*(?:async\b|function\b|\()`
	exportPattern = `(?m)^[ \t]*export\s+(?:default\s+)?`
	// definition matches a function that is given a name at the start of a line or a statement.
	definition = `(?m)(?:^|[;}])[ \t]*(?:(?:async\s+)?function\s+(\w+)|` +
		`(?:const|let|var)\s+(\w+)\s*=\s*(?:async\b|function\b|\(\s*\)\s*=>))`
	// finalCall matches a last statement such as "main();".
	finalCall = `(?:^|[\n;}])[ \t]*((?:await\s+)?(\w+)\(\)(?:\.catch\(console\.\w+\))?)[;\s]*$`
)

// unwrap takes code out of a Markdown fence, and makes a comment of a "#!" line. Each line keeps its number.
func unwrap(code string) string {
	if rest, ok := strings.CutPrefix(code, "#!"); ok {
		return "//" + rest
	}
	return regexp.MustCompile(fencePattern).ReplaceAllString(code, "$1$2$3")
}

// compile returns code as an async function. It takes a whole function in place
// of a body too, exported or not. Its error is that of code as it was written.
func compile(vm *quickjs.VM, code string) (quickjs.Value, error) {
	function, err := compileAsWritten(vm, code)
	if err == nil {
		return function, nil
	}
	unexported := regexp.MustCompile(exportPattern).ReplaceAllString(code, "")
	if unexported == code {
		return function, err
	}
	return compileAsWritten(vm, unexported)
}

func compileAsWritten(vm *quickjs.VM, code string) (quickjs.Value, error) {
	if !regexp.MustCompile(functionStart).MatchString(code) {
		return compileBody(vm, withEntryPoint(code))
	}
	// runtime.js calls a function that the body returns.
	function, expressionErr := compileBody(vm, "return ("+strings.TrimRight(code, "; \t\r\n")+"\n)")
	if expressionErr == nil {
		return function, nil
	}
	return compileBody(vm, withEntryPoint(code))
}

// compileBody opens the function on the body's first line, so that lines keep their numbers.
func compileBody(vm *quickjs.VM, body string) (quickjs.Value, error) {
	return vm.EvalValue(bodyPrefix+body+"\n})", quickjs.EvalGlobal)
}

const bodyPrefix = "(async function ($callIfAlone) {"

// withEntryPoint makes the script's answer that of its main function, where it
// calls that last without a return, or does not call it at all.
func withEntryPoint(code string) string {
	var defined []string
	for _, match := range regexp.MustCompile(definition).FindAllStringSubmatch(code, -1) {
		defined = append(defined, match[1]+match[2])
	}
	last := regexp.MustCompile(finalCall).FindStringSubmatchIndex(code)
	if last != nil && slices.Contains(defined, code[last[4]:last[5]]) {
		return code[:last[2]] + "return " + code[last[2]:]
	}
	if name := uncalledFunction(code, defined); name != "" {
		return code + "\n;if (typeof " + name + ` === "function") return $callIfAlone(` + name + ")"
	}
	return code
}

// uncalledFunction returns the one function that the code never uses, or main among several, or "".
func uncalledFunction(code string, defined []string) string {
	if defined == nil {
		return ""
	}
	// A word in a comment or a string is no call.
	uses := map[string]int{}
	for _, match := range regexp.MustCompile(`(\w+)\s*(?:\(|=[^=>]|[,)])`).FindAllStringSubmatch(code, -1) {
		uses[match[1]]++
	}
	uncalled := slices.DeleteFunc(defined, func(name string) bool { return uses[name] > 1 })
	switch {
	case slices.Contains(uncalled, "main"):
		return "main"
	case len(uncalled) == 1:
		return uncalled[0]
	}
	return ""
}
