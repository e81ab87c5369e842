package gateway_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phi/phi/testdata/corpus"
	"github.com/phi/phi/testdata/fake"
)

// BenchmarkSearch has 10,000 stored tools: the corpus, repeated under other servers' names.
func BenchmarkSearch(b *testing.B) {
	servers := slices.Concat(corpus.Servers(b, corpus.NPM), corpus.Servers(b, corpus.LiveMCPBench))
	queries := slices.Concat(corpus.Queries(b, corpus.NPM), corpus.Queries(b, corpus.LiveMCPBench))
	home := fake.NewHome(b, `{}`)
	var entries []string
	tools := 0
	for i := 0; tools < 10_000; i++ {
		server := servers[i%len(servers)]
		list, _ := json.Marshal(server)
		path := home.Write(fmt.Sprint(i), string(list))
		entries = append(entries, fmt.Sprintf(`"%s %d": {"command": [FAKE, "-tools", %q]}`, server.Name, i, path))
		tools += len(server.Tools)
	}
	home.Configure(`{"servers": {` + strings.Join(entries, ",") + `}}`)
	search := func(g rig, i int) string {
		return g.ok("mcp_list", fmt.Sprintf(`{"query": %q}`, queries[i%len(queries)].Query))
	}
	g := startIn(b, home)
	for strings.Contains(search(g, 0), "Not searched") {
		b.Log("still listing the servers")
	}
	b.Logf("%d servers", len(entries))
	fake.Await(b, "they have stopped", func() bool { return len(home.Running()) == 0 })

	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			search(startIn(b, home), 0)
		}
	})
	b.Run("later", func(b *testing.B) {
		time.Sleep(2 * time.Second) // a catalog that has only just changed is looked over for each search
		search(g, 0)
		for i := 0; b.Loop(); i++ {
			search(g, i)
		}
	})
}
