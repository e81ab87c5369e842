package gateway

import "context"

const whenToRun = ""

type scriptRun struct{}

func (*scriptRun) confirm(context.Context, *invocation) error { return nil }
