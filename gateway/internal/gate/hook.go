package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
)

// Matches reports whether a hook wants to see a call.
func Matches(h config.Hook, server, tool string) bool {
	return h.Matcher == "" || config.ParseRule(h.Matcher).Catches(server, tool)
}

// RunHook shows a call to a hook, and returns the arguments to go on with or
// why the call is refused.
func RunHook(ctx context.Context, h config.Hook, server, tool string, args rawjson.Object) (rawjson.Object, error) {
	command, err := words(h)
	if err != nil {
		return nil, fmt.Errorf("its command cannot be read: %w", err)
	}
	launch, err := config.Process{Command: command, Base: h.Dir, InheritEnv: true}.Expand()
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(h.TimeoutMs.Duration(time.Millisecond, 0), 10*time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it timed out after %s", limit))
	defer cancel()
	call := rawjson.Object{{Name: "server", Value: rawjson.Quote(server)}, {Name: "tool", Value: rawjson.Quote(tool)}, {Name: "args", Value: args.JSON()}}
	stdout, stderr, err := lazypool.Run(ctx, launch, append(call.JSON(), '\n'))
	if args, err = verdict(args, bytes.TrimSpace(stdout), bytes.TrimSpace(stderr), err); err != nil {
		reason := lazypool.Mask(launch).Apply(err.Error())
		return nil, errors.New(strings.ToValidUTF8(reason[:min(len(reason), 2000)], ""))
	}
	return args, nil
}

// words splits a command that was written as one line, as a shell would, but runs no shell.
func words(h config.Hook) ([]string, error) {
	if len(h.Command) > 1 {
		return h.Command, nil
	}
	for _, path := range []string{h.Command[0], filepath.Join(h.Dir, h.Command[0])} {
		if _, err := os.Stat(path); err == nil {
			return h.Command, nil
		}
	}
	command, err := shellquote.Split(h.Command[0])
	if err == nil && len(command) == 0 {
		err = errors.New("it is empty")
	}
	return command, err
}

func verdict(args rawjson.Object, stdout, stderr []byte, failure error) (rawjson.Object, error) {
	answer, err := rawjson.ParseObject(stdout)
	_, exited := errors.AsType[*exec.ExitError](failure)
	switch denial := string(answer.Get("deny")); {
	case denial != "" && denial != "false" && denial != "null":
		return nil, errors.New(cmp.Or(answer.Text("deny"), answer.Text("reason"), "it gave no reason"))
	case exited && len(stderr)+len(stdout) > 0:
		return nil, fmt.Errorf("%s (%w)", cmp.Or(string(stderr), string(stdout)), failure)
	case failure != nil:
		return nil, failure
	case len(stdout) == 0:
		return args, nil
	case err != nil || len(answer.With("args", nil).With("deny", nil).With("server", nil).With("tool", nil)) > 0:
		// It may have meant to refuse.
		return nil, errors.New(`its output is not empty, {"deny": "reason"} or {"args": {…}}`)
	case answer.Get("args") == nil:
		return args, nil
	case answer.Object("args") == nil:
		return nil, errors.New("the args that it gave are no object")
	}
	return answer.Object("args"), nil
}
