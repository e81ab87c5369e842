package fake

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

func definitions() []string {
	tools := []string{
		`{"name":"echo","description":"Return the arguments.","inputSchema":{"type":"object"},` +
			`"annotations":{"readOnlyHint":true}}`,
		`{"name":"edit_note","description":"Change a note.","annotations":{"destructiveHint":true},` +
			`"inputSchema":{"type":"object","properties":{` +
			`"title":{"type":"string"},"count":{"type":"integer","minimum":1},"draft":{"type":"boolean"},` +
			`"tags":{"type":"array","items":{"type":"string"}},` +
			`"place":{"type":"object","properties":{"line":{"type":"integer"}}}},` +
			`"required":["title"],"additionalProperties":false}}`,
	}
	const plain = "raw fail sleep progress crash pid env big count ask garble twice flood endless grow meta"
	for _, name := range strings.Fields(plain) {
		tools = append(tools, `{"name":"`+name+`","inputSchema":{"type":"object"}}`)
	}
	return tools
}

func text(value any) string {
	return `{"content":[{"type":"text","text":` + quote(fmt.Sprint(value)) + `}]}`
}

// call runs a tool. One that it does not know echoes, like those from a file.
func (s *server) call(m message) {
	var p struct {
		Name           string
		Arguments      json.RawMessage
		InputResponses struct{ Q json.RawMessage }
		RequestState   string
		Meta           json.RawMessage `json:"_meta"`
	}
	var a struct {
		Result, Error, Params json.RawMessage
		Name, Method          string
		N, Ms                 int
		Parent                bool
	}
	var meta struct{ ProgressToken json.RawMessage }
	_ = json.Unmarshal(m.Params, &p)
	_ = json.Unmarshal(p.Arguments, &a)
	_ = json.Unmarshal(p.Meta, &meta)
	if p.RequestState == "" {
		s.note("call %s %.200s", p.Name, p.Arguments)
	}
	result := text(string(p.Arguments))
	switch p.Name {
	case "raw":
		result = string(a.Result)
	case "fail":
		s.send(`"id":%s,"error":%s`, m.ID, a.Error)
		return
	case "sleep":
		time.Sleep(time.Duration(a.Ms) * time.Millisecond)
	case "progress":
		for i := 1; i <= a.N; i++ {
			time.Sleep(time.Duration(a.Ms) * time.Millisecond)
			const report = `"method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"total":%d}`
			s.send(report, meta.ProgressToken, i, a.N)
		}
	case "crash":
		fmt.Fprintln(os.Stderr, "going down")
		os.Exit(3)
	case "pid":
		result = text(os.Getpid())
		if a.Parent {
			result = text(os.Getppid())
		}
	case "env":
		result = text("[" + os.Getenv(a.Name) + "]")
	case "file":
		content, _ := os.ReadFile(a.Name)
		result = text(string(content))
	case "discard":
		result = text("")
	case "meta":
		result = text(string(p.Meta))
	case "big":
		result = big(a.N)
	case "count":
		s.mu.Lock()
		s.counter++
		result = text(s.counter)
		s.mu.Unlock()
	case "ask":
		result = s.ask(m, a.Method, a.Params, p.InputResponses.Q)
	case "garble":
		result = `{"structuredContent":{"n":NaN}}`
	case "twice":
		s.reply(m, result)
	case "flood":
		fmt.Fprint(os.Stderr, strings.Repeat("a line of noise\n", 300_000))
	case "endless":
		s.mu.Lock()
		for chunk := strings.Repeat("x", 1<<20); ; {
			fmt.Print(chunk)
		}
	case "grow":
		s.mu.Lock()
		s.extra = append(s.extra, `{"name":`+quote(a.Name)+`,"inputSchema":{"type":"object"}}`)
		s.mu.Unlock()
		if a.N > 0 {
			s.send(`"method":"notifications/tools/list_changed"`)
		}
	}
	s.reply(m, result)
}

// Lines is the text of the tool big: n lines of 100 characters.
func Lines(n int) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, "line %07d é%s\n", i, strings.Repeat("x", 85))
	}
	return all.String()
}

var bigs sync.Map

func big(n int) string {
	made, ok := bigs.Load(n)
	if !ok {
		made, _ = bigs.LoadOrStore(n, text(Lines(n)))
	}
	return made.(string)
}

// ask puts a question to the client, and returns its answer as the result.
func (s *server) ask(m message, method string, params, answer json.RawMessage) string {
	question := fmt.Sprintf(`"method":%q,"params":%s`, method, params)
	if s.modern && answer == nil {
		return `{"resultType":"input_required","requestState":"asked","inputRequests":{"q":{` + question + `}}}`
	} else if s.modern {
		return text(string(answer))
	}
	id := quote("q" + string(m.ID))
	answers := make(chan message, 1)
	s.mu.Lock()
	s.waiting[id] = answers
	s.mu.Unlock()
	s.send(`"id":%s,%s`, id, question)
	reply := <-answers
	return text(string(reply.Result) + string(reply.Error))
}
