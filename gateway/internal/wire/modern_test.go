package wire

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool"
)

// A round is one result of a modern host's call.
type round struct {
	line      string
	state     string
	questions rawjson.Object
}

func parseRound(line string) round {
	response, _ := rawjson.ParseObject([]byte(line))
	result := response.Object("result")
	return round{line: line, state: result.Text("requestState"), questions: result.Object("inputRequests")}
}

func (h host) begin() round {
	return parseRound(h.modern("tools/call", `"name":"work"`))
}

func (h host) resume(state string, responses rawjson.Object) round {
	members := fmt.Sprintf(`"name":"work","requestState":%q,"inputResponses":%s`, state, responses.JSON())
	return parseRound(h.modern("tools/call", members))
}

// answers gives "a" and its message as the answer to each question.
func (r round) answers() rawjson.Object {
	var responses rawjson.Object
	for _, question := range r.questions {
		text := r.questions.Object(question.Name).Object("params").Text("message")
		responses = append(responses, rawjson.TextField(question.Name, "a"+text))
	}
	return responses
}

func TestAModernHostGetsAllOpenQuestionsAndTheCallRunsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		h := connect(t, newServer(t, func(ctx context.Context, caller *lazypool.Caller) string {
			runs.Add(1)
			return askEight(ctx, caller)
		}).Stdio)
		first := h.begin()
		synctest.Wait() // all eight are open

		second := h.resume(first.state, nil)
		equal(t, len(second.questions), 8)
		third := h.resume(second.state, second.answers()[:5])
		equal(t, len(third.questions), 3)
		has(t, h.resume(third.state, third.answers()).line, `"text":"a0 a1 a2 a3 a4 a5 a6 a7"`, `"complete"`)
		equal(t, runs.Load(), 1)
	})
}

func TestAnAnswerCountsOnlyForAQuestionThatWasShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := connect(t, newServer(t, func(ctx context.Context, caller *lazypool.Caller) string {
			impatient, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			ask(impatient, caller, "Read it?")
			return ask(ctx, caller, "Delete it?")
		}).Stdio)
		first := h.begin()
		time.Sleep(2 * time.Second)

		guessed := append(first.answers(), rawjson.TextField(questionKey(2), "yes"))
		second := h.resume(first.state, guessed)
		has(t, second.line, "Delete it?", "!Read it?")
		has(t, h.resume(second.state, second.answers()).line, `"text":"aDelete it?"`)
	})
}

func TestAStateIsGoodForOneRequestOfItsOwnCall(t *testing.T) {
	h := connect(t, newServer(t, func(ctx context.Context, caller *lazypool.Caller) string {
		return ask(ctx, caller, "Sure?")
	}).Stdio)
	asked := h.begin()
	has(t, h.resume("guessed", asked.answers()).line, "no open question", `"isError":true`)
	has(t, h.modern("tools/call", `"name":"other","requestState":"`+asked.state+`"`), "no open question")
	has(t, h.resume(asked.state, asked.answers()).line, `"text":"aSure?"`)
	has(t, h.resume(asked.state, asked.answers()).line, "no open question")
}

func TestAnUnansweredCallIsCancelledInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan string, 1)
		h := connect(t, newServer(t, func(ctx context.Context, caller *lazypool.Caller) string {
			ended <- ask(context.WithoutCancel(ctx), caller, "Sure?")
			return "late"
		}).Stdio)
		began := time.Now()
		asked := h.begin()
		equal(t, <-ended, lazypool.ErrGone.Error())
		equal(t, time.Since(began), answerWithin)
		has(t, h.resume(asked.state, asked.answers()).line, "no open question")
	})
}

func TestParkedCallsAreLimited(t *testing.T) {
	h := connect(t, newServer(t, func(ctx context.Context, caller *lazypool.Caller) string {
		return ask(ctx, caller, "Sure?")
	}).Stdio)
	for range maxParked {
		has(t, h.begin().line, "input_required")
	}
	has(t, h.begin().line, "over the limit of 1,024")
}

func TestProgressGoesOnWithTheRequestThatResumes(t *testing.T) {
	h := connect(t, newServer(t, func(ctx context.Context, caller *lazypool.Caller) string {
		answer := ask(ctx, caller, "Sure?")
		caller.Progress(rawjson.Object{rawjson.TextField("message", answer)})
		return "done"
	}).Stdio)
	asked := h.begin()
	h.send(`"id":2,"method":"tools/call","params":{"name":"work","requestState":%q,"inputResponses":%s,%s}`,
		asked.state, asked.answers().JSON(), strings.Replace(modernMeta, `"p"`, `"second"`, 1))
	has(t, h.next(), `"message":"aSure?","progressToken":"second"`)
	has(t, h.next(), `"id":2,"result"`)
}

// twoInstances returns a host for each of two servers that have one state folder.
func twoInstances(t *testing.T, work func(context.Context, *lazypool.Caller) string) (host, host) {
	one := newServer(t, work)
	other := newServer(t, work)
	other.Home = one.Home
	return connect(t, one.Stdio), connect(t, other.Stdio)
}

func TestAnotherInstanceTakesARepeatableAnswerOnce(t *testing.T) {
	one, other := twoInstances(t, func(ctx context.Context, caller *lazypool.Caller) string {
		return ask(Repeatable(ctx), caller, "Sure?")
	})
	asked := one.begin()
	has(t, other.resume(asked.state, asked.answers()).line, `"text":"aSure?"`)
	has(t, other.resume(asked.state, asked.answers()).line, "no open question")
	has(t, one.resume(asked.state, asked.answers()).line, "no open question")
}

func TestAnotherInstanceAsksAgainIfTheQuestionHasChanged(t *testing.T) {
	var runs atomic.Int32
	one, other := twoInstances(t, func(ctx context.Context, caller *lazypool.Caller) string {
		return ask(Repeatable(ctx), caller, fmt.Sprint("Question ", runs.Add(1)))
	})
	asked := one.begin()
	has(t, other.resume(asked.state, asked.answers()).line, "input_required", "Question 2")
}

func TestAnotherInstanceNeverReplaysACallThatHasBegun(t *testing.T) {
	var runs atomic.Int32
	one, other := twoInstances(t, func(ctx context.Context, caller *lazypool.Caller) string {
		runs.Add(1)
		return ask(ctx, caller, "First?") + ask(Repeatable(ctx), caller, "Second?")
	})
	current := one.begin()
	for range 2 {
		has(t, other.resume(current.state, current.answers()).line, "no open question")
		current = one.resume(current.state, current.answers())
	}
	has(t, current.line, `"text":"aFirst?aSecond?"`)
	equal(t, runs.Load(), 1)
}
