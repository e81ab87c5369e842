package browse

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/gateway/internal/fault"
	"github.com/phi/phi/gateway/internal/scope"
	"github.com/phi/phi/lazypool"
)

const (
	// listingWait is how long a search waits for servers that were never listed.
	listingWait = 10 * time.Second
	// retryListingAfter keeps a broken server from delaying every search.
	retryListingAfter = 5 * time.Minute
)

// A survey is what there is to search. It is never changed once made.
type survey struct {
	config  *config.Config
	at      time.Time
	corpus  *search.Corpus
	listed  map[*search.Index]listed
	missing []string // servers that could not be listed in time
}

type listed struct {
	server  scope.Server
	listing *catalog.Listing
}

func (v *survey) isCurrent(s scope.Scope) bool {
	return v.config == s.Config() && v.missing == nil && !s.Pool.ChangedSince(v.at)
}

// survey gathers the tools of one server, or of all if name is "".
func (r *Searcher) survey(ctx context.Context, s scope.Scope, name string) (*survey, error) {
	last := cmp.Or(r.last.Load(), new(survey))
	if name == "" && last.isCurrent(s) {
		return last, nil
	}
	next := &survey{config: s.Config(), at: time.Now(), listed: map[*search.Index]listed{}}
	servers, err := searchable(ctx, s, name)
	if err != nil {
		return nil, err
	}
	var indexes []*search.Index
	for i, l := range r.listings(ctx, s, servers) {
		if l == nil {
			next.missing = append(next.missing, servers[i].Name)
			continue
		}
		index := r.indexer.index(servers[i], l)
		indexes = append(indexes, index)
		next.listed[index] = listed{server: servers[i], listing: l}
	}
	next.corpus = last.corpus.Join(indexes...)
	if name == "" {
		r.indexer.forgetAllBut(s.Config())
		r.last.Store(next)
	}
	return next, nil
}

// searchable returns the servers that may be searched: all of them, or the one that is named.
func searchable(ctx context.Context, s scope.Scope, name string) ([]scope.Server, error) {
	servers := slices.DeleteFunc(s.Servers(), func(server scope.Server) bool {
		unwanted := name != "" && server.Name != name
		return unwanted || !server.Usable() || s.MayStart(server) != nil
	})
	if name != "" && (len(servers) == 0 || servers[0].Pooled.Known() == nil) {
		_, err := Tools(ctx, s, name) // lists it, or says why not
		return servers, err
	}
	if len(servers) == 0 {
		return nil, fault.New(fault.NotFound, "There is no server to search.").With(fault.Advice{
			ForModel:  Servers(ctx, s),
			ForPerson: lazypool.Command("list") + " shows how each stands.",
		})
	}
	return servers, nil
}

// listings returns each server's listing, indexed, or nil where it cannot be had in time.
func (r *Searcher) listings(ctx context.Context, s scope.Scope, servers []scope.Server) []*catalog.Listing {
	listings := make([]*catalog.Listing, len(servers))
	awaited := make([]<-chan struct{}, len(servers))
	var loading errgroup.Group
	loading.SetLimit(runtime.GOMAXPROCS(0))
	for i, server := range servers {
		loading.Go(func() error {
			listings[i] = server.Pooled.Known()
			if listings[i] != nil {
				r.indexer.index(server, listings[i])
			} else if worthTrying(server) {
				awaited[i] = r.indexer.list(server, s.Caller)
			}
			return nil
		})
	}
	_ = loading.Wait() // none of them fails

	ctx, cancel := context.WithTimeout(ctx, listingWait)
	defer cancel()
	for i, done := range awaited {
		if done == nil {
			continue
		}
		select {
		case <-done:
		case <-ctx.Done():
		}
		listings[i] = servers[i].Pooled.Known()
	}
	return listings
}

func worthTrying(server scope.Server) bool {
	last := server.Pooled.Record()
	return last.Status == "" || time.Since(last.At) > retryListingAfter
}
