package engine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"modernc.org/quickjs"
)

// These are compiled where they are used, since every phi would pay for them at its start.
const (
	fencePattern  = "(?s)^(\\s*)(?:```+|~~~+)(?:[\\w+-]*[ \\t\\r]*(\n))?(.*?)(?:```+|~~~+)\\s*$"
	exportPattern = `(?m)^[ \t]*export\s+(?:default\s+)?`
	// definition matches a function that is given a name at the start of a line or a statement.
	definition = `(?m)(?:^|[;}])[ \t]*(?:(?:async\s+)?function\s+(\w+)|` +
		`(?:const|let|var)\s+(\w+)\s*=\s*(?:async\b|function\b|\(\s*\)\s*=>))`
	// entryPoint matches where a statement may start that calls a function by its
	// name, as "main()" does, or that is a function with no name, called or not.
	entryPoint = `(?m)(?:^|[;}]|\*/)[ \t]*((?:await\s+)?(?:(?:async\s+)?function\s*\(|async\s*\(|async\s+\w+\s*=>|` +
		`\(\s*(?:async\b|function\b|\(\s*\)|\)\s*=>)|(\w+)\(\)))`
	// firstFunction matches code that opens with a function's declaration: what is before the keyword, and the name.
	firstFunction = `^((?:\s|//[^\n]*\n|/\*(?s:.*?)\*/)*(?:async\s+)?)function\s+(\w+)`
	// statementEnd matches a last semicolon, and the comments after it.
	statementEnd = `;(?:[\s;]|//[^\n]*|/\*(?s:.*?)\*/)*$`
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

// compileAsWritten makes the script's answer that of its main function, where it
// runs that last without a return, or does not call it at all.
func compileAsWritten(vm *quickjs.VM, code string) (quickjs.Value, error) {
	var defined []string
	for _, match := range regexp.MustCompile(definition).FindAllStringSubmatch(code, -1) {
		defined = append(defined, match[1]+match[2])
	}
	if function, ok := compileWithReturn(vm, code, defined); ok {
		return function, nil
	}
	if name := cmp.Or(soleFunction(vm, code), uncalledFunction(code, defined)); name != "" {
		code += "\n;if (typeof " + name + ` === "function") return $callIfAlone(` + name + ")"
	}
	return compileBody(vm, code)
}

// compileWithReturn returns the last statement, if that is an entry point. So its
// answer and its errors are the script's. runtime.js calls a function that is returned.
//
// The compiler tells whether a place starts the last statement: what comes before
// must be whole statements, and the rest one expression.
func compileWithReturn(vm *quickjs.VM, code string, defined []string) (quickjs.Value, bool) {
	const maxTries = 10
	code = withoutLastSemicolon(code)
	starts := entryPoints(code, defined)
	for _, start := range slices.Backward(starts[max(0, len(starts)-maxTries):]) {
		before := code[:start]
		if _, err := compileBody(vm, before); err != nil {
			continue
		}
		if function, err := compileBody(vm, before+";return ("+code[start:]+"\n)"); err == nil {
			return function, true
		}
	}
	return quickjs.Value{}, false
}

func entryPoints(code string, defined []string) (starts []int) {
	for _, at := range regexp.MustCompile(entryPoint).FindAllStringSubmatchIndex(code, -1) {
		callsByName := at[4] >= 0
		if !callsByName || slices.Contains(defined, code[at[4]:at[5]]) {
			starts = append(starts, at[2])
		}
	}
	return starts
}

// compileBody opens the function on the body's first line, so that lines keep their numbers.
func compileBody(vm *quickjs.VM, body string) (quickjs.Value, error) {
	return vm.EvalValue(bodyPrefix+body+"\n})", quickjs.EvalGlobal)
}

const bodyPrefix = "(async function ($callIfAlone) {"

func withoutLastSemicolon(code string) string {
	return regexp.MustCompile(statementEnd).ReplaceAllString(code, "")
}

// soleFunction returns the name of the function that is the whole code, or "". Only
// such code is still valid as an object's method, once it has lost the word "function".
func soleFunction(vm *quickjs.VM, code string) string {
	head := regexp.MustCompile(firstFunction).FindStringSubmatch(code)
	if head == nil {
		return ""
	}
	name := head[2]
	method := head[1] + name + withoutLastSemicolon(code[len(head[0]):])
	if _, err := compileBody(vm, "({"+method+"\n})"); err != nil {
		return ""
	}
	return name
}

// uncalledFunction returns the one function that the code never uses, or main among several, or "".
func uncalledFunction(code string, defined []string) string {
	if defined == nil {
		return ""
	}
	// The definition is one use. A word in a comment or a string is seldom followed by these signs.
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
