package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/phi/phi/catalog/config"
)

func schemaCommand() command {
	return command{
		name:     "schema",
		summary:  "Print the JSON Schema of mcp.json, for editors",
		examples: []string{"schema > ~/.phi/mcp.schema.json"},
		flags:    []cli.Flag{jsonFlag()},
		run:      printSchema,
	}
}

func printSchema(s *session) error {
	schema, err := config.Schema()
	if err != nil {
		return err
	}
	s.out.Data(string(schema))
	return nil
}
