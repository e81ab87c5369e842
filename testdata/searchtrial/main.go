// Searchtrial measures how many turns a model needs to get from a request to the right call.
// It puts the real gateway before stand-ins for the servers in PHI_TEST_CORPUS, and lets a
// model take its turns from a shell. Give the model only the built program, since this
// folder holds the expected calls. The requests and their labels are model-labelled.
//
//	go build -o /tmp/searchtrial ./testdata/searchtrial
//	searchtrial DIR start                   the task, the three tools and the requests
//	searchtrial DIR turn N TOOL ARGUMENTS   one tool call for request N
//	searchtrial DIR score                   right calls, turns and tokens
//	searchtrial DIR transcript              every turn, with the expected calls
//
// DIR keeps one run's turns.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
)

const usage = "usage: searchtrial DIR start | turn N TOOL ARGUMENTS | score | transcript"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "searchtrial:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New(usage)
	}
	t, err := openTrial(args[0])
	if err != nil {
		return err
	}
	switch command := args[1]; {
	case command == "start":
		return t.start(os.Stdout)
	case command == "turn" && len(args) == 5:
		number, _ := strconv.Atoi(args[2]) // 0 is no request's number
		answer, err := t.takeTurn(context.Background(), number, args[3], args[4])
		fmt.Println(answer)
		return err
	case command == "score":
		return t.score(os.Stdout)
	case command == "transcript":
		return t.transcript(os.Stdout)
	}
	return errors.New(usage)
}
