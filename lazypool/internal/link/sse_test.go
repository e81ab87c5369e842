package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/phi/phi/lazypool/rpc"
)

// An sseServer sends the events that it is given, and passes on what is posted to it.
type sseServer struct {
	*httptest.Server
	events chan string
	posted chan rpc.Message
}

func newSSEServer(t *testing.T, postTo string) sseServer {
	s := sseServer{events: make(chan string, 8), posted: make(chan rpc.Message, 8)}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			m, _ := rpc.Parse(body)
			s.posted <- m
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", asEvents)
		_, _ = fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", postTo)
		for {
			_ = http.NewResponseController(w).Flush()
			select {
			case data := <-s.events:
				_, _ = fmt.Fprintf(w, "event: message\ndata: %s\n\n", data)
			case <-r.Context().Done():
				return
			}
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s sseServer) endpoint(headers map[string]string) Endpoint {
	address, _ := url.Parse(s.URL)
	return Endpoint{URL: address, Headers: headers, Transport: s.Client().Transport}
}

const serversPing = `{"jsonrpc":"2.0","id":7,"method":"ping"}`

func TestSSECarriesTheServersRequests(t *testing.T) {
	// The server calls itself by the Host that it is sent.
	server := newSSEServer(t, "http://site.test/messages")
	peer := rpc.NewPeer()
	peer.Serve = func(context.Context, rpc.Message) (json.RawMessage, error) { return []byte(done), nil }
	sse, err := DialSSE(t.Context(), peer, server.endpoint(map[string]string{"host": "site.test"}))
	if err != nil {
		t.Fatal(err)
	}
	defer sse.Close()
	server.events <- serversPing
	answer := <-server.posted
	expect(t, string(answer.ID)+" "+string(answer.Result), "7 "+done)
}

func TestSSEPostsToNoOtherOrigin(t *testing.T) {
	server := newSSEServer(t, "http://elsewhere.test/messages")
	if _, err := DialSSE(t.Context(), rpc.NewPeer(), server.endpoint(nil)); !errors.Is(err, ErrForeign) {
		t.Error(err)
	}
}

func TestADefaultPortMakesNoOtherOrigin(t *testing.T) {
	endpoint := Endpoint{URL: &url.URL{Scheme: "https", Host: "site.test"}}
	for host, want := range map[string]string{"Site.test:443": "true", "site.test:80": "false"} {
		_, own := endpoint.ownAddress(&url.URL{Scheme: "https", Host: host})
		expect(t, own, want)
	}
}
