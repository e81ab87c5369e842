package scope_test

import (
	"testing"

	"github.com/phi/phi/catalog"
	"github.com/phi/phi/catalog/config"
	"github.com/phi/phi/catalog/policy"
	"github.com/phi/phi/gateway/internal/scope"
	"github.com/phi/phi/testdata/fake"
)

func TestAGatewayWithNoWorkerSaysWhyItHasNoScripts(t *testing.T) {
	s := scope.Scope{
		Judge: policy.New(new(config.Config), policy.Limits{}),
		Own:   &catalog.Listing{Tools: []catalog.Tool{{Name: "result"}}},
	}
	for tool, want := range map[string]string{"run": "worker.Main()", "walk": "It has result."} {
		_, err := s.OwnTool(tool)
		if err == nil {
			t.Fatalf("%s was found", tool)
		}
		fake.Has(t, err.Error(), want)
	}
}
