package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/pkg/browser"
	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
)

func loginCommand() command {
	return command{
		name:     "login",
		args:     "NAME",
		summary:  "Log in to a hosted server, by OAuth",
		help:     "It opens the program in BROWSER, or else the system's browser.",
		examples: []string{"login tracker", "login tracker --no-browser"},
		flags: []cli.Flag{
			configFlag(),
			jsonFlag(),
			boolFlag("no-browser", "print the address, and read the redirect from standard input"),
		},
		minArgs: 1,
		maxArgs: 1,
		run:     login,
	}
}

func logoutCommand() command {
	return command{
		name:     "logout",
		args:     "NAME",
		summary:  "Forget a login",
		examples: []string{"logout tracker"},
		flags:    []cli.Flag{configFlag(), jsonFlag()},
		minArgs:  1,
		maxArgs:  1,
		run:      logout,
	}
}

func login(s *session) error {
	c, entry, err := s.server(s.arg())
	if err != nil {
		return err
	}
	if config.Off() {
		return errOff
	}
	servers := s.openServers(c)
	server := servers.pool.Server(entry.Name)
	if _, failure := server.Status(); !entry.Usable() {
		return failure
	}
	if decision := servers.judge.Start(entry); decision.Denied() {
		return errors.New(decision.Cause(entry.Name))
	}

	pasted := make(chan string, 1)
	show := func(address string) {
		s.err.Line("To log in to %s, visit:\n\n%s\n", entry.Name, address)
		if !s.Bool("no-browser") {
			go openBrowser(address)
		}
		if s.Bool("no-browser") || s.interactive() {
			s.err.Line("If the browser then ends on a page that does not load, paste that page's address here.")
			go readPastedAddress(s, pasted)
		}
	}
	if err := server.Login(s.ctx, show, pasted); err != nil {
		return fmt.Errorf("cannot log in to %s: %w", entry.Name, err)
	}
	return s.done(change{Name: entry.Name, Changed: true}, "Logged in to %s.", entry.Name)
}

func readPastedAddress(s *session, pasted chan<- string) {
	for line := range s.in.Lines() {
		if strings.TrimSpace(line) != "" {
			pasted <- line
			return
		}
	}
}

// openBrowser uses no shell. If it fails, the address is on the screen.
func openBrowser(address string) {
	if program := os.Getenv("BROWSER"); program != "" {
		if err := exec.Command(program, address).Run(); err == nil {
			return
		}
	}
	browser.Stdout = nil
	browser.Stderr = nil
	_ = browser.OpenURL(address)
}

func logout(s *session) error {
	c, entry, err := s.server(s.arg())
	if err != nil {
		return err
	}
	hadLogin, err := s.openServers(c).pool.Server(entry.Name).Logout(s.ctx)
	if err != nil {
		return fmt.Errorf("cannot log out of %s: %w", entry.Name, err)
	}
	return s.done(change{Name: entry.Name, Changed: hadLogin}, "Logged out of %s.", entry.Name)
}
