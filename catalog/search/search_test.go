package search_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/phi/phi/catalog/search"
	"github.com/phi/phi/testdata/corpus"
)

// A catalog is a corpus that knows its tools' names.
type catalog struct {
	*search.Corpus
	names map[*search.Index][]string
}

func newCatalog(servers ...corpus.Server) catalog {
	c := catalog{names: map[*search.Index][]string{}}
	var indexes []*search.Index
	for _, server := range servers {
		index := search.NewIndex(server.Name, "", server.Tools)
		indexes = append(indexes, index)
		for _, definition := range server.Tools {
			var tool struct{ Name string }
			_ = json.Unmarshal(definition, &tool) // a broken one has no name
			c.names[index] = append(c.names[index], server.Name+"/"+tool.Name)
		}
	}
	c.Corpus = c.Join(indexes...)
	return c
}

func anyTool(search.Hit) bool { return true }

func (c catalog) find(query string) (names []string, weak bool) {
	answer := c.Search(query, 5, anyTool)
	for _, hit := range answer.Hits {
		names = append(names, c.names[hit.Index][hit.Tool])
	}
	return names, answer.Weak
}

func (c catalog) expectFirst(t *testing.T, cases map[string]string) {
	t.Helper()
	for query, want := range cases {
		if found, _ := c.find(query); len(found) == 0 || found[0] != want {
			t.Errorf("%q finds %v, want %s first", query, found, want)
		}
	}
}

// server takes each tool as "name: description", or as its JSON.
func server(name string, tools ...string) corpus.Server {
	s := corpus.Server{Name: name}
	for _, tool := range tools {
		if !strings.HasPrefix(tool, "{") {
			name, description, _ := strings.Cut(tool, ": ")
			tool = fmt.Sprintf(`{"name": %q, "description": %q}`, name, description)
		}
		s.Tools = append(s.Tools, []byte(tool))
	}
	return s
}

func sample() catalog {
	return newCatalog(
		server("disk",
			"createDirectory: Make a new directory.",
			"read_file: Return what a file holds.",
			"read: An old name."),
		server("shop",
			`{"name": "orders",
				"inputSchema": {"properties": {"action": {"enum": ["refund", "ship"]}, "couponCode": {}}}}`,
			`{"name": "keyvault", "description": "Holds secrets.", "inputSchema": 7}`,
			"t1: 查询火车余票信息",
			`{"name": "broken", "inputSchema": {"properties": {`))
}

func TestAQueryIsReadAsItWasMeant(t *testing.T) {
	sample().expectFirst(t, map[string]string{
		"read":                           "disk/read",
		"mcp__disk__read_file":           "disk/read_file",
		"creating directories":           "disk/createDirectory",
		"folder":                         "disk/createDirectory",
		"dierctory":                      "disk/createDirectory",
		"refunds":                        "shop/orders",
		"coupon":                         "shop/orders",
		"key vault":                      "shop/keyvault",
		"火车票":                            "shop/t1",
		"ＲＥＦＵＮＤ":                         "shop/orders",
		"what is in ~/orders/refund.txt": "disk/read_file",
	})
}

func TestTheUsersDescriptionOfAServerCounts(t *testing.T) {
	index := search.NewIndex("shop", "our storefront", server("shop", "orders").Tools)
	if answer := new(search.Corpus).Join(index).Search("storefront", 5, anyTool); len(answer.Hits) != 1 {
		t.Errorf("%d hits", len(answer.Hits))
	}
}

func TestAHiddenToolIsNotFound(t *testing.T) {
	const hidden, next = 2, 1
	hits := sample().Search("read", 5, func(h search.Hit) bool { return h.Tool != hidden }).Hits
	if len(hits) != 1 || hits[0].Tool != next {
		t.Errorf("found %v", hits)
	}
}

func TestAMatchIsWeakOnlyIfTheQueryAsksForSomethingElse(t *testing.T) {
	for query, want := range map[string]bool{
		"read a file": false,
		"create a directory Lisbon Porto Faro Braga Coimbra": false,
		"":                        true,
		"the":                     true,
		"zebra giraffe lion ship": true,
	} {
		if _, weak := sample().find(query); weak != want {
			t.Errorf("%q: weak should be %v", query, want)
		}
	}
}

func TestHitsFarBehindTheBestAreLeftOut(t *testing.T) {
	c := newCatalog(server("post",
		"send_parcel: Send a parcel.",
		"track_parcel: See where a parcel was sent.",
		`{"name": "stamps", "inputSchema": {"properties": {"weight": {"description": "Of the letter or parcel."}}}}`))
	if found, _ := c.find("weight of a parcel"); !slices.Contains(found, "post/stamps") {
		t.Errorf("as a good match, found %v", found)
	}
	if found, _ := c.find("send a parcel"); slices.Contains(found, "post/stamps") {
		t.Errorf("behind a clear match, found %v", found)
	}
}

func TestADeprecatedToolGivesWayToItsSuccessor(t *testing.T) {
	c := newCatalog(server("crm",
		"get_contact: Get a contact. DEPRECATED: use lookup_person instead.",
		"get_contact_photo: Get a contact's photo.",
		"lookup_person: Look a person up."))
	c.expectFirst(t, map[string]string{
		"get contact":   "crm/lookup_person",
		"get a contact": "crm/lookup_person",
		"get_contact":   "crm/get_contact",
	})
}

func TestTwoWordsMayStandForAnotherOne(t *testing.T) {
	c := newCatalog(
		server("graph", "open_nodes: Open nodes by their names.", "add_edge: Join two nodes."),
		server("surf", "tab_visit: Visit a URL", "tab_visit_again: Visit the last one again",
			"tab_click: Click on a web page", "tab_close: Close it", "tab_type: Type text"))
	c.expectFirst(t, map[string]string{"open a web page": "surf/tab_visit", "go to a web site": "surf/tab_visit"})
}

func TestSuggest(t *testing.T) {
	for typed, want := range map[string]string{
		"readFile":  " Did you mean read_file?",
		"raed_file": " Did you mean read_file?",
		"list":      " Did you mean list_directory?",
		"zebra":     "",
		"":          "",
	} {
		if got := search.Suggest(typed, []string{"read_file", "list_directory", "x"}); got != want {
			t.Errorf("%q: %q, want %q", typed, got, want)
		}
	}
}

func TestASwapOfTwoLettersIsOneSlip(t *testing.T) {
	if got := search.Suggest("onw", []string{"gone", "own"}); got != " Did you mean own or gone?" {
		t.Error(got)
	}
}
