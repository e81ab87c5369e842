package session

import (
	"encoding/json"
	"slices"

	"github.com/phi/phi/catalog/rawjson"
	"github.com/phi/phi/lazypool/rpc"
)

// awaitModernTask follows a task of the tasks extension to its result. Polls
// carry the server's questions and, in the end, the result itself.
func (r *request) awaitModernTask(created rawjson.Object) (rawjson.Object, error) {
	t := r.newTask()
	defer t.close()
	t.created(created)
	answered := map[string]bool{} // a poll may repeat a question that has its answer
	for {
		if err := t.poll(nil); err != nil {
			return nil, err
		}
		if t.finished() {
			return t.outcome()
		}
		if err := t.supplyInput(answered); err != nil {
			return nil, err
		}
	}
}

func (t *task) outcome() (rawjson.Object, error) {
	if result := t.state.Object("result"); result != nil {
		return result, nil
	}
	var refusal rpc.Error
	if t.state.Object("error") != nil && json.Unmarshal(t.state.Get("error"), &refusal) == nil {
		return nil, begun(&refusal)
	}
	return nil, t.endError()
}

func (t *task) supplyInput(answered map[string]bool) error {
	questions := slices.DeleteFunc(t.state.Object("inputRequests"), func(m rawjson.Member) bool {
		return answered[m.Name]
	})
	answers, err := t.answerInputRequests(questions)
	if err != nil || answers == nil {
		return err
	}
	for _, member := range questions {
		answered[member.Name] = true
	}
	if _, err := t.send("tasks/update", t.params().With("inputResponses", answers), nil); err != nil {
		return begun(err)
	}
	return nil
}
