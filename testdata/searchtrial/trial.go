package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phi/phi/gateway"
	"github.com/phi/phi/testdata/corpus"
)

//go:embed requests.json
var requestsJSON []byte

const task = `You are an assistant with the three tools below. Carry out each of the user's requests with
them, as you would for a real user whose time and tokens count. Treat each request as a new
conversation. It is done once a server accepts a call, so that call must do all that was asked.`

// A request is what a user asks, and the calls of which any one would be right.
type request struct {
	Text  string
	Right []call
}

// A call is a call of a server's tool.
type call struct {
	Tool string // server/tool
	Args json.RawMessage
}

// A turn is one use of the three tools.
type turn struct {
	Tool      string
	Arguments string
	Answer    string
	Sent      *call // if it reached a server
}

// A trial is one model's run.
type trial struct {
	dir      string
	requests []request
}

func openTrial(dir string) (*trial, error) {
	t := &trial{dir: dir}
	if err := json.Unmarshal(requestsJSON, &t.requests); err != nil {
		return nil, err
	}
	return t, os.MkdirAll(dir, 0o700)
}

// gateway returns a gateway to both sets of the corpus, which tells sent of each call to a server.
// Of a server that is in both, it has the first.
func (t *trial) gateway(sent func(call)) (*gateway.Gateway, error) {
	servers := map[string]gateway.Server{}
	for _, set := range []string{corpus.NPM, corpus.LiveMCPBench} {
		list, err := corpus.ReadServers(set)
		if err != nil {
			return nil, err
		}
		for _, server := range list {
			if _, taken := servers[strings.ToLower(server.Name)]; !taken {
				servers[strings.ToLower(server.Name)] = gateway.Server{Dial: server.Dial}
			}
		}
	}
	return gateway.New(gateway.Options{
		Home:        filepath.Join(t.dir, "home"),
		NoConfig:    true,
		Servers:     servers,
		Permissions: gateway.Permissions{Allow: []string{"*"}},
		PreCall: func(_ context.Context, r gateway.Request) (json.RawMessage, error) {
			sent(call{Tool: r.Server + "/" + r.Tool, Args: r.Args})
			return nil, nil
		},
	})
}

func (t *trial) start(out io.Writer) error {
	g, err := t.gateway(func(call) {})
	if err != nil {
		return err
	}
	defer g.Close()
	text := task + "\n\nTools:\n"
	for _, tool := range g.Tools() {
		text += fmt.Sprintf("\n%s: %s\n%s\n", tool.Name, tool.Description, tool.InputSchema)
	}
	text += "\nRequests:\n"
	for i, r := range t.requests {
		text += fmt.Sprintf("%d. %s\n", i+1, r.Text)
	}
	_, err = io.WriteString(out, text)
	return err
}

// takeTurn runs one of the three tools for a request, records that, and returns the answer.
func (t *trial) takeTurn(ctx context.Context, number int, tool, arguments string) (string, error) {
	if number < 1 || number > len(t.requests) {
		return "", fmt.Errorf("the requests are numbered from 1 to %d", len(t.requests))
	}
	turns, err := t.turns(number)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(turns, func(earlier turn) bool { return earlier.Sent != nil }) {
		return "", fmt.Errorf("request %d is done", number)
	}

	next := turn{Tool: tool, Arguments: arguments}
	g, err := t.gateway(func(c call) { next.Sent = &c })
	if err != nil {
		return "", err
	}
	defer g.Close()
	next.Answer = g.Call(ctx, tool, []byte(arguments)).Text()

	record, err := json.Marshal(append(turns, next))
	if err != nil {
		return "", err
	}
	return next.Answer, os.WriteFile(t.file(number), record, 0o600)
}

func (t *trial) file(number int) string { return filepath.Join(t.dir, fmt.Sprintf("%d.json", number)) }

func (t *trial) turns(number int) ([]turn, error) {
	record, err := os.ReadFile(t.file(number))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var turns []turn
	err = json.Unmarshal(record, &turns)
	return turns, err
}
