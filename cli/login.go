package cli

import (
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
		name: "login", args: "NAME", summary: "Log in to a hosted server, by OAuth", run: login, minArgs: 1, maxArgs: 1,
		help:     "It opens the program in BROWSER, or else the system's browser.",
		examples: []string{"login tracker", "login tracker --no-browser"},
		flags:    []cli.Flag{configFlag(), jsonFlag(), boolFlag("no-browser", "print the address, and read the redirect from standard input")},
	}
}

func logoutCommand() command {
	return command{
		name: "logout", args: "NAME", summary: "Forget a login", run: logout, minArgs: 1, maxArgs: 1,
		examples: []string{"logout tracker"}, flags: []cli.Flag{configFlag(), jsonFlag()},
	}
}

func login(s *session) error {
	c, entry, err := s.server(s.arg())
	if err != nil {
		return err
	} else if config.Off() {
		return errOff
	}
	server := s.openServers(c).pool.Server(entry.Name)
	if _, failure := server.Status(); failure != nil {
		return failure
	}
	pasted := make(chan string, 1)
	err = server.Login(s.ctx, func(address string) {
		s.err.Line("To log in to %s, visit:\n\n%s\n", entry.Name, address)
		if !s.Bool("no-browser") {
			go openBrowser(address)
		}
		if s.Bool("no-browser") || s.interactive() {
			s.err.Line("If the browser then ends on a page that does not load, paste that page's address here.")
			go func() {
				for line := range s.in.Lines() {
					if strings.TrimSpace(line) != "" {
						pasted <- line
						return
					}
				}
			}()
		}
	}, pasted)
	if err != nil {
		return fmt.Errorf("cannot log in to %s: %w", entry.Name, err)
	}
	return s.done(change{Name: entry.Name, Changed: true}, "Logged in to %s.", entry.Name)
}

// openBrowser uses no shell. If it fails, the address is on the screen.
func openBrowser(address string) {
	if program := os.Getenv("BROWSER"); program == "" || exec.Command(program, address).Run() != nil {
		browser.Stdout, browser.Stderr = nil, nil
		_ = browser.OpenURL(address)
	}
}

func logout(s *session) error {
	c, entry, err := s.server(s.arg())
	if err != nil {
		return err
	}
	had, err := s.openServers(c).pool.Server(entry.Name).Logout(s.ctx)
	if err != nil {
		return fmt.Errorf("cannot log out of %s: %w", entry.Name, err)
	}
	return s.done(change{Name: entry.Name, Changed: had}, "Logged out of %s.", entry.Name)
}
