// Command trial lets a model do the jobs of package jobs from a shell, with
// only the gateway's three tools, and scores what it did.
//
//	trial start DIR NPM_BIN   set up the jobs in DIR
//	trial show DIR JOB        print the system prompt, the tools and the task
//	trial call DIR JOB TOOL   call one of the three tools, with arguments from standard input
//	trial answer DIR JOB      give the final answer, from standard input
//	trial score DIR
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/phi/phi/gateway/worker"
	"github.com/phi/phi/testdata/jobs"
)

var errUsage = errors.New("usage: trial start|show|call|answer|score DIR …; see go doc")

func main() {
	worker.Main()
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errUsage
	}
	dir, err := filepath.Abs(args[1])
	if err != nil {
		return err
	}
	switch command := args[0]; {
	case command == "score":
		return score(dir)
	case len(args) < 3:
		return errUsage
	case command == "start":
		return start(dir, args[2])
	}

	number, err := strconv.Atoi(args[2])
	if err != nil || number < 1 || number > len(jobs.All) {
		return fmt.Errorf("JOB is a number from 1 to %d", len(jobs.All))
	}
	w := workplace(dir, number)
	switch command := args[0]; {
	case command == "show":
		return show(w, jobs.All[number-1])
	case command == "call" && len(args) == 4:
		return call(w, args[3])
	case command == "answer":
		answer, err := io.ReadAll(os.Stdin)
		return errors.Join(err, record(w, turn{Answer: string(answer)}))
	}
	return errUsage
}

func workplace(dir string, number int) jobs.Workplace {
	return jobs.Workplace{Dir: filepath.Join(dir, strconv.Itoa(number)), Programs: filepath.Join(dir, "programs")}
}

func start(dir, programs string) error {
	for i, job := range jobs.All {
		if err := workplace(dir, i+1).Write(job.Files()); err != nil {
			return err
		}
	}
	programs, err := filepath.Abs(programs)
	if err != nil {
		return err
	}
	return os.Symlink(programs, filepath.Join(dir, "programs"))
}

func show(w jobs.Workplace, job jobs.Job) error {
	g, err := w.Open()
	if err != nil {
		return err
	}
	defer g.Close()
	fmt.Printf("System prompt:\n%s\n\nTools:\n", g.Instructions())
	for _, tool := range g.Tools() {
		fmt.Printf("%s: %s\n  %s\n", tool.Name, tool.Description, tool.InputSchema)
	}
	fmt.Printf("\nUser:\n%s\n", strings.ReplaceAll(job.Task, "DIR", w.Dir))
	return nil
}

func call(w jobs.Workplace, tool string) error {
	arguments, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	g, err := w.Open()
	if err != nil {
		return err
	}
	defer g.Close()
	result := g.Call(context.Background(), tool, arguments)
	if result.IsError {
		fmt.Println("(isError)")
	}
	fmt.Println(result.Text())
	return record(w, turn{Tool: tool, Arguments: string(arguments), Result: result.Text(), IsError: result.IsError})
}
