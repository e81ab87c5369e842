package session

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

const relatedTaskKey = "io.modelcontextprotocol/related-task"

// sendAsTask makes a call as a task of protocol version 2025-11-25, and waits for its result.
func (r *request) sendAsTask(method string, params rawjson.Object) (rawjson.Object, error) {
	t := r.newTask()
	defer t.close()
	meta := params.Object("_meta").With("progressToken", rawjson.Quote(t.token))
	params = params.With("task", []byte("{}")).With("_meta", meta.JSON())
	result, err := r.retryAfterPages(func() (rawjson.Object, error) { return r.send(method, params, nil) })
	if err != nil || result.Object("task") == nil {
		return result, err // a server may answer at once after all
	}
	t.created(result.Object("task"))
	for !t.finished() && t.status() != "input_required" {
		if err := t.poll(nil); err != nil {
			return nil, err
		}
	}
	return t.fetchResult()
}

// fetchResult calls tasks/result, which returns when the task has finished.
// Until then it carries the server's questions, and polls show the progress.
func (t *task) fetchResult() (rawjson.Object, error) {
	var result rawjson.Object
	var err error
	fetched := make(chan struct{})
	go func() {
		defer close(fetched)
		result, err = t.send("tasks/result", t.params(), nil)
	}()
	for !t.finished() && !isClosed(fetched) {
		if t.poll(fetched) != nil {
			break // tasks/result has the last word, and the clock still runs
		}
	}
	<-fetched

	if refusal, ok := errors.AsType[*rpc.Error](err); ok && t.finished() {
		err = withReason(refusal, t.state.Text("statusMessage"))
	}
	if err != nil {
		return nil, begun(err)
	}
	t.state = rawjson.Object{rawjson.TextField("status", "completed")} // so close does not cancel it
	result, _ = cutRelatedTask(result)
	return result, nil
}

// withReason adds a failed task's last status message to its error, which may
// only say that no result is stored.
func withReason(refusal *rpc.Error, reason string) *rpc.Error {
	if strings.Contains(refusal.Message, reason) {
		return refusal
	}
	return &rpc.Error{Code: refusal.Code, Message: refusal.Message + " (" + reason + ")", Data: refusal.Data}
}

// cutRelatedTask takes the mark of a task out of an object's _meta. The host
// did not start the task, and would not know what it refers to.
func cutRelatedTask(marked rawjson.Object) (plain, relatedTask rawjson.Object) {
	meta := marked.Object("_meta")
	relatedTask = meta.Object(relatedTaskKey)
	if relatedTask == nil {
		return marked, nil
	}
	meta = meta.Without(relatedTaskKey)
	if len(meta) == 0 {
		return marked.Without("_meta"), relatedTask
	}
	return marked.With("_meta", meta.JSON()), relatedTask
}

// withRelatedTask puts the mark on the answer to a question that had it.
func withRelatedTask(answer json.RawMessage, relatedTask rawjson.Object) json.RawMessage {
	plain, err := rawjson.ParseObject(answer)
	if err != nil {
		return answer
	}
	meta := plain.Object("_meta").With(relatedTaskKey, relatedTask.JSON())
	return plain.With("_meta", meta.JSON()).JSON()
}
