package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/completion"
	"github.com/kgroups/kgroups/internal/cli/connect"
)

var (
	flagCompletion = &args.Flag{Name: "completion", Arity: args.OneValue, Value: "SHELL",
		Help: "Print the completion script for bash, zsh, fish or powershell."}
)

var completionAction = &action{
	Action:   args.Action{Word: "completion", Flag: flagCompletion, Operand: flagCompletion},
	operands: "SHELL",
	examples: []string{"completion bash"},
	parse: func(line args.Line) (options, error) {
		shell, err := completion.ShellNamed(line.Value(flagCompletion))
		return completionOptions{shell}, cmp.Or(err, line.AtMostOne(flagCompletion, flagJSON))
	},
}

type completionOptions struct{ shell completion.Shell }

func (completionOptions) needs() needs { return needs{offline: true} }

func (o completionOptions) run(_ context.Context, out *output, _ *connect.Cluster) error {
	fmt.Fprint(out.Stdout(), o.shell.Script)
	return nil
}
