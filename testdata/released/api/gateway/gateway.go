// Package gateway declares what the released package of that name exports.
package gateway

import (
	"context"
	"encoding/json"
	"io"
	"net"
)

type Gateway struct {
	_ []string // it was never comparable
}

func New(opts Options) (*Gateway, error)
func WithProgress(ctx context.Context, report func(Progress)) context.Context

func (g *Gateway) Call(ctx context.Context, tool string, arguments json.RawMessage) Result
func (g *Gateway) Close() error
func (g *Gateway) Instructions() string
func (g *Gateway) List(ctx context.Context, server string) ([]Entry, error)
func (g *Gateway) ListenHTTP(ctx context.Context, listener net.Listener, opts HTTPOptions) error
func (g *Gateway) Lookup(ctx context.Context, server, tool string) (Entry, error)
func (g *Gateway) Narrow(servers ...string) *Gateway
func (g *Gateway) Search(ctx context.Context, query, server string) (Matches, error)
func (g *Gateway) Serve(ctx context.Context, in io.Reader, out io.Writer) error
func (g *Gateway) Tools() []Tool

type Options struct {
	Home           string
	Dir            string
	ConfigFile     string
	MaxResultChars int
	ReadOnly       bool
	StringArgs     bool
	WaitForStart   bool
	Executable     string

	PreCall               func(context.Context, Request) (args json.RawMessage, err error)
	Confirm               func(context.Context, Request) (Answer, error)
	Elicit, Sample, Roots func(ctx context.Context, params json.RawMessage) (json.RawMessage, error)
}

type HTTPOptions struct {
	Token string
	Hosts []string
}

type Answer string

const (
	Yes        Answer = "yes"
	No         Answer = "no"
	Always     Answer = "always"
	DenyAlways Answer = "deny-always"
)

type Request struct {
	Server, Tool string
	Args         json.RawMessage
}

func (r Request) String() string

type Result struct {
	JSON    json.RawMessage
	IsError bool
}

func (r Result) Text() string

type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage
	ReadOnly    bool
}

type Entry struct {
	Server     string          `json:"server"`
	Tool       string          `json:"tool"`
	Definition json.RawMessage `json:"definition"`
}

type Matches struct {
	Tools     []Entry  `json:"tools"`
	Weak      bool     `json:"weak"`
	Likeliest []string `json:"likeliest"`
	Missing   []string `json:"missing"`
}

func (m Matches) String() string

type Progress struct {
	Progress float64 `json:"progress"`
	Total    float64 `json:"total,omitzero"`
	Message  string  `json:"message,omitzero"`
}
