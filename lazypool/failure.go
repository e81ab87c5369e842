package lazypool

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/internal/link"
	"github.com/phi/phi/lazypool/internal/process"
	"github.com/phi/phi/lazypool/internal/session"
	"github.com/phi/phi/lazypool/rpc"
)

// A Failure says why a server did not answer and what to do about it. Its
// secrets are masked.
type Failure struct {
	Server string `json:"server"`
	Status Status `json:"status"`
	Cause  string `json:"cause"`
	// Remedy is the next step for a person at a terminal.
	Remedy string `json:"remedy"`
	// ModelRemedy is the next step for a model. It is "" if Remedy suits both.
	ModelRemedy string `json:"modelRemedy,omitzero"`
	// Stderr holds the server's last lines, for a person. Neither wording includes them.
	Stderr []string `json:"stderr,omitzero"`

	hopeless bool // trying again at once cannot help
}

// Error words the failure for a person.
func (f *Failure) Error() string { return f.sentence(f.Remedy) }

// ForModel words the failure for a model.
func (f *Failure) ForModel() string { return f.sentence(f.RemedyForModel()) }

// RemedyForModel returns the next step alone, worded for a model.
func (f *Failure) RemedyForModel() string { return cmp.Or(f.ModelRemedy, f.Remedy) }

func (f *Failure) sentence(remedy string) string {
	if f.Status == Connected || f.Status == Disconnected {
		return fmt.Sprintf("Server %q: %s. %s.", f.Server, f.Cause, remedy)
	}
	return fmt.Sprintf("Server %q (%s): %s. %s.", f.Server, f.Status, f.Cause, remedy)
}

// setUserStep sets both remedies to a step that only the user can take. The
// step is an imperative that starts with an ASCII word, such as "check the url".
func (f *Failure) setUserStep(step string) {
	f.Remedy = strings.ToUpper(step[:1]) + step[1:]
	f.ModelRemedy = "The user can " + step
}

// Command spells a phi command for a person to run, with its arguments safe in a shell.
func Command(verb string, args ...string) string {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			args = append([]string{"--"}, args...)
			break
		}
	}
	return "`" + strings.TrimSpace("phi mcp "+verb+" "+shellquote.Join(args...)) + "`"
}

// unusable returns why the server's entry keeps it from starting, or nil.
func (s *Server) unusable() *Failure {
	if !s.removed && s.entry.Usable() {
		return nil
	}
	f := &Failure{Server: s.name, Status: Disabled}
	switch {
	case s.removed:
		f.Status, f.Cause, f.Remedy = Disconnected, "its entry has just changed", "Nothing was sent; try again"
	case s.entry.Untrusted:
		f.Status, f.Cause = Untrusted, "it comes from a project's config that is not trusted"
		f.setUserStep("review it with " + Command("trust"))
	case s.entry.Disabled:
		f.Cause = "it is turned off"
		f.setUserStep("run " + Command("enable", s.name))
	default:
		f.Cause, f.Remedy = s.entry.Problem.Error(), "Correct its entry in "+s.entry.File
	}
	return f
}

// A spawnError reports a program that could not be run at all.
type spawnError struct{ error }

func (e *spawnError) Unwrap() error { return e.error }

// diagnose explains a start that failed.
func (r *run) diagnose(entry *config.Server, err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok { // the background phi has done so already
		f.Server, f.hopeless = entry.Name, true
		return f
	}
	f := loginFailure(entry.Name, err)
	if f == nil {
		f = &Failure{Server: entry.Name, Status: Failed, Cause: err.Error(), hopeless: true}
		f.prescribe(entry, err)
	}
	f.Cause, f.Stderr = r.mask.Apply(f.Cause), r.log.Tail()
	return f
}

func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

func (f *Failure) prescribe(entry *config.Server, err error) {
	status, _ := errors.AsType[*link.StatusError](err)
	missing, _ := errors.AsType[*process.MissingError](err)
	inEntry := " in its entry in " + entry.File
	switch {
	case is[*config.UnsetError](err):
		f.Remedy = "Set it where phi runs, or give a default as ${NAME:-value}" + inEntry
	case missing != nil && len(strings.Fields(missing.Program)) > 1:
		f.Cause = "its command looks like a whole command line, and no program has that name"
		f.Remedy = `Put the program alone in "command" and the rest in "args"` + inEntry
	case missing != nil:
		f.Remedy = "Install it, or give its full path as the command" + inEntry
	case is[*spawnError](err):
		f.Remedy = "Check the command and cwd" + inEntry
	case is[*session.TimeoutError](err):
		f.Cause = "the handshake " + err.Error()
		if errors.Unwrap(err) != nil {
			f.Cause = err.Error()
		}
		f.Remedy = "Check that it is an MCP server, see " + Command("logs", f.Server) + ", or raise startupTimeoutMs"
	case errors.Is(err, errBadURL), errors.Is(err, link.ErrForeign), is[*tls.CertificateVerificationError](err):
		f.Remedy = "Check the url" + inEntry
	case status != nil && (status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden):
		f.Remedy = "Check the credentials in the headers" + inEntry + ", and what they may access"
	case status != nil && status.Code < 500 && status.Code != http.StatusTooManyRequests:
		f.Remedy = "Check the url's path (often /mcp) and the transport" + inEntry
	case is[*net.OpError](err):
		f.Remedy, f.hopeless = "Check that the server is running, and the url"+inEntry, false
	default:
		f.Remedy = "See " + Command("logs", f.Server)
		f.hopeless = errors.Is(err, session.ErrEndless) || errors.Is(err, rpc.ErrTooLarge)
	}
}

func (r *run) crash(cause error) *Failure {
	name := r.server.name
	return &Failure{
		Server: name, Status: Crashed, Cause: r.mask.Apply(cause.Error()), Stderr: r.log.Tail(),
		Remedy: "The next call restarts it; see " + Command("logs", name),
	}
}

// explain turns the error of a request into one for its caller: the caller's
// own cancellation, the server's *rpc.Error, or a *Failure.
func (r *run) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*rpc.Error](err); ok {
		return &rpc.Error{Code: refusal.Code, Message: r.mask.Apply(refusal.Message), Data: r.maskData(refusal.Data)}
	}
	name := r.server.name
	f := loginFailure(name, err)
	switch {
	case f != nil: // its session stays, for the call after the login
		return f
	case errors.Is(err, rpc.ErrUnsent):
		r.abandon(err.Error())
		return rpc.Unsent(r.crash(err))
	case r.session.Peer.Err() != nil:
		f = r.crash(r.session.Peer.Err())
		f.Remedy = "The call may have run, and was not repeated. " + f.Remedy
		return f
	}
	f = &Failure{Server: name, Status: Connected, Cause: r.mask.Apply(err.Error()), Remedy: "The call may have run, and was not repeated"}
	if is[*session.TimeoutError](err) {
		f.Cause, f.Remedy = "the call "+f.Cause+" and was cancelled", "It may have run in part; a slow tool needs a higher requestTimeoutMs"
	} else if errors.Is(err, rpc.ErrTooLarge) {
		f.Remedy = "Send or ask for less at a time"
	}
	r.log.Event(f.Cause)
	return f
}

func (r *run) maskData(data []byte) []byte {
	if masked := r.mask.Apply(string(data)); masked != string(data) {
		return rawjson.Quote(masked) // masking may have broken its syntax
	}
	return data
}

// abandon retires a run that can serve no more calls.
func (r *run) abandon(why string) {
	r.server.pool.mu.Lock()
	defer r.server.pool.mu.Unlock()
	r.retire(why)
}
