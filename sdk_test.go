package main

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/phi/phi/testdata/sdkhost"
)

var eras = map[string]string{"legacy": sdkhost.Legacy, "modern": sdkhost.Modern}

const elicitation = sdkhost.Elicitation

var answering = sdkhost.Answering

type client struct{ sdkhost.Host }

func dial(tb testing.TB, version string, transport sdk.Transport, opts *sdk.ClientOptions) client {
	tb.Helper()
	return client{Host: sdkhost.Connect(tb, version, transport, opts)}
}

func (c client) use(tool, format string, args ...any) string { return c.Use(tool, format, args...) }

func (c client) call(name, args string) string { return c.Call(name, args) }
