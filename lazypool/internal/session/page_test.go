package session

import (
	"testing"
	"testing/synctest"
	"time"
)

const (
	connectPage = `{"mode":"url","elicitationId":"E","url":"https://site.test/x","message":"Connect."}`
	completion  = `{"elicitationId":"E"}`
)

var requiresPage = refuses(-32042, `{"elicitations":[`+connectPage+`]}`)

func TestACallThatRequiresAPage(t *testing.T) {
	const need = "it needs a step in the browser (Connect)"
	withRig(t, "is sent again when the page is complete", func(r *rig) {
		r.handlers["tools/call"] = inTurn(requiresPage, answers(done))
		r.openLegacy(`{}`)
		time.AfterFunc(4*time.Second, func() { r.notify(methodPageComplete, completion) })
		p := newPerson("a", takesURLs, accepted)
		expect(r.t, r.call(p.Caller), done)
		expect(r.t, r.elapsed(), "4s")
		expect(r.t, p, Elicit+" "+connectPage, methodPageComplete+" "+completion)
	})
	withRig(t, "or once, after a while, if the server does not say so", func(r *rig) {
		r.handlers["tools/call"] = requiresPage
		r.openLegacy(`{}`)
		p := newPerson("a", takesURLs, accepted)
		expect(r.t, r.call(p.Caller), need+", which is not finished yet")
		expect(r.t, len(r.got("tools/call")), "2")
		expect(r.t, p, Elicit+" "+connectPage)
	})
	for name, c := range map[string]struct{ capabilities, want string }{
		"ends if the person declines": {capabilities: takesURLs, want: need + ", which was declined"},
		"names the URL to a host that has only forms": {
			capabilities: takesForms, want: need + " at https://site.test/x and the host cannot open URLs",
		},
	} {
		withRig(t, name, func(r *rig) {
			r.handlers["tools/call"] = requiresPage
			r.openLegacy(`{}`)
			expect(r.t, r.call(newPerson("a", c.capabilities, declined).Caller), c.want)
			expect(r.t, len(r.got("tools/call")), "1")
		})
	}
	withRig(t, "is left to a relay, which hears of the completion", func(r *rig) {
		r.handlers["tools/call"] = requiresPage
		r.openLegacy(`{}`)
		relay := newPerson("a", takesURLs, accepted)
		relay.Relay = true
		expect(r.t, r.call(relay.Caller), `error -32042: no {"elicitations":[`+connectPage+`]}`)
		r.notify(methodPageComplete, completion)
		synctest.Wait()
		expect(r.t, relay, methodPageComplete+" "+completion)
	})
}

func TestAQuestionThatOpensAPage(t *testing.T) {
	withRig(t, "has its completion passed on once, also after the call", func(r *rig) {
		r.handlers["tools/call"] = r.asks(Elicit, connectPage)
		r.openLegacy(`{}`)
		p := newPerson("a", takesURLs, accepted)
		expect(r.t, r.call(p.Caller), accepted)
		for _, notice := range []string{`{"elicitationId":"unknown"}`, completion, completion} {
			r.notify(methodPageComplete, notice)
		}
		synctest.Wait()
		expect(r.t, p, Elicit+" "+connectPage, methodPageComplete+" "+completion)
	})
	withRig(t, "is refused for a host that has only forms", func(r *rig) {
		r.owner = newPerson("a", takesForms, accepted).Caller
		r.openLegacy(`{}`)
		expect(r.t, r.askHost(Elicit, connectPage), errFormsOnly.Error())
	})
	withRig(t, "ends a modern call from such a host", func(r *rig) {
		question := `{"method":"elicitation/create","params":` + connectPage + `}`
		r.handlers["tools/call"] = answers(`{"resultType":"input_required","inputRequests":{"q":` + question + `}}`)
		r.openModern(`{}`)
		want := newPageError(PageUnsupported, object(connectPage)).Error()
		expect(r.t, r.call(newPerson("a", takesForms, accepted).Caller), want)
	})
}
