package cli

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/phi/phi/cli/internal/terminal"
	"github.com/phi/phi/logs"
)

func logsCommand() command {
	return command{
		name: "logs", args: "NAME", summary: "Show what a server printed, and its starts and stops", run: showLogs, minArgs: 1, maxArgs: 1,
		examples: []string{"logs files --lines 20"},
		flags:    []cli.Flag{configFlag(), jsonFlag(), &cli.UintFlag{Name: "lines", Aliases: []string{"n"}, Value: 200, Usage: "show the last `N` lines; 0 for all"}},
	}
}

func showLogs(s *session) error {
	name := s.arg()
	lines, err := logs.Read(s.source.Home, name)
	if err == nil && len(lines) == 0 { // a server that was removed may still have a log
		if _, _, err = s.server(name); err == nil {
			s.err.Line("%s has no log yet; it gets one when it first starts.", name)
		}
	}
	if err != nil {
		return err
	}
	if n := s.Uint("lines"); n != 0 && n < uint(len(lines)) {
		lines = lines[len(lines)-int(n):]
	}
	report(s, struct {
		File  string      `json:"file"`
		Lines []logs.Line `json:"lines"`
	}{logs.Path(s.source.Home, name), append([]logs.Line{}, lines...)}, func() {
		rows := make([]terminal.Row, len(lines))
		for i, line := range lines {
			rows[i] = append(terminal.Faint.Row(line.Time.Local().Format(time.DateTime), line.Source), terminal.Plain.Cell(line.Message))
		}
		s.out.Table(rows)
	})
	return nil
}
