package cli

import "slices"

// A commandGroup is the commands for one kind of task, as --help shows them.
type commandGroup struct {
	title    string
	commands []command
}

func commandGroups() []commandGroup {
	return []commandGroup{
		{title: "Set up", commands: []command{
			demoCommand(),
			installCommand(),
			uninstallCommand(),
			importCommand(),
			presetsCommand(),
		}},
		{title: "Manage servers", commands: []command{
			listCommand(),
			addCommand(),
			removeCommand(),
			enableCommand(true),
			enableCommand(false),
			loginCommand(),
			logoutCommand(),
		}},
		{title: "Use tools", commands: []command{
			searchCommand(),
			toolsCommand(),
			inspectCommand(),
			callCommand(),
		}},
		{title: "Control what may run", commands: []command{
			ruleCommand("allow"),
			ruleCommand("deny"),
			trustCommand(),
			approveCommand(),
		}},
		{title: "See and steer what runs", commands: []command{
			statusCommand(),
			restartCommand(),
			doctorCommand(),
			logsCommand(),
			statsCommand(),
			stopCommand(),
		}},
		{title: "For hosts, shells and editors", commands: []command{
			serveCommand(),
			completionCommand(),
			schemaCommand(),
			completeCommand(),
			demoServerCommand(),
			backgroundCommand(),
		}},
	}
}

func commands() []command {
	var all []command
	for _, group := range commandGroups() {
		all = slices.Concat(all, group.commands)
	}
	return all
}
