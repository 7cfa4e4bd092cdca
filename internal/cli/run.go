// Package cli is the kgroups command: it turns arguments into library calls,
// and their results into output and an exit code.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

// Streams is all that the command knows of the process that it runs in.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
	Getenv   func(string) string
}

// The exit codes.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitNotAsWanted = 3
)

const defaultTimeout = 30 * time.Second

// app is one run of the command.
type app struct {
	*console
	args   arguments
	action *action
	// document is what --json prints, set by the action.
	document render.Document
	// timeoutFlag is the value of --timeout, or zero.
	timeoutFlag time.Duration
	// target is the cluster of the job, if it has one.
	target *cluster
	// interrupted ends with a signal, and has no deadline.
	interrupted context.Context
}

// Run runs the command line in args, whose first word is the program's name,
// and returns the exit code. Cancelling ctx stops it and reports what was done.
func Run(ctx context.Context, args []string, streams Streams) int {
	a := &app{console: newConsole(streams), interrupted: ctx}
	defer a.detach()
	err := a.run(ctx, args[0], args[1:])
	if writeErr := a.finish(); writeErr != nil {
		a.errorf("writing the output: %v", writeErr)
		a.flush()
		return exitFailed
	}

	_, wrongUsage := errors.AsType[*usageError](err)
	switch {
	case err == nil:
		return exitDone
	case a.args.java && (wrongUsage || javaCallsItUsage(err) || wasGuarded(err)):
		return exitFailed
	case a.args.java:
		return exitDone
	case wrongUsage:
		return exitUsage
	case slices.ContainsFunc(leaves(err), isFailure):
		return exitFailed
	}
	return exitNotAsWanted
}

// isFailure is false for an error that only says that a group is not as wanted.
func isFailure(err error) bool {
	return !errors.Is(err, kgroups.ErrMemberReturned) && !errors.Is(err, kgroups.ErrWaitExpired) && !errors.Is(err, errProblemFound)
}

func (a *app) run(ctx context.Context, program string, words []string) error {
	if isCompletionRequest(words) {
		return a.complete(ctx, words)
	}
	var err error
	a.args, err = parse(words)
	if standsInForJava(program, a.args) {
		a.args, err = parseAs(true, words)
	}
	if len(words) == 0 || a.args.has(flagHelp) {
		return a.help(len(words) == 0)
	}

	var j job
	if err == nil {
		j, err = a.prepare()
	}
	if err == nil {
		err = a.perform(ctx, j)
	}
	if errors.Is(err, kgroups.ErrInvalidOptions) {
		err = usage("%v", err)
	}
	if wrong, ok := errors.AsType[*usageError](err); ok {
		a.errorf("%s", withoutLogins(wrong.message))
		a.notef("%s", cmp.Or(withoutLogins(wrong.hint), a.helpPointer()))
		return err
	}
	if a.args.has(flagJSON) && (!j.endless || err != nil) {
		errs := slices.DeleteFunc(leaves(err), func(err error) bool { return errors.Is(err, errProblemFound) })
		name := a.action.name
		if a.args.has(flagWatch) {
			name = flagWatch.name
		}
		render.WriteJSON(a.stdout(), name, a.target.reference(), cmp.Or(a.document, render.Document(&render.Envelope{})), errs, j.endless)
	}
	return err
}

func (a *app) helpPointer() string {
	if a.action != nil && a.action.arity != oneValue {
		return fmt.Sprintf("See kgroups %s --help.", a.action.flag)
	}
	return "See kgroups --help."
}

func (a *app) prepare() (j job, err error) {
	if a.action, err = chooseAction(a.args); err != nil {
		return j, err
	}
	warnings, err := checkFlagsApply(a.action, a.args)
	if err != nil {
		return j, err
	}
	ignored, err := checkStrayWords(a.action, a.args)
	if err != nil {
		return j, err
	}
	if a.timeoutFlag, err = a.args.timeout(); err != nil {
		return j, err
	}
	if j, err = a.action.prepare(a.args); err != nil {
		return j, err
	}
	for _, warning := range slices.Concat(warnings, ignored) {
		a.warnf("%s", warning)
	}
	return j, nil
}

// perform runs a job, which reports its own errors.
func (a *app) perform(ctx context.Context, j job) error {
	if j.runOffline != nil {
		return j.runOffline(a)
	}
	started := time.Now()
	cl, err := a.connect(ctx, a.clusterOptions())
	if err != nil {
		return a.report(ctx, nil, err)
	}
	defer cl.close()
	a.target = cl
	if !j.endless {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, started.Add(cl.timeout+j.extraTime))
		defer cancel()
		a.progress("Waiting for the cluster")
	}
	err = a.checkGuards(ctx, cl)
	if err != nil {
		err = a.report(ctx, cl, err)
	} else {
		err = j.run(ctx, a, cl)
	}
	a.suggestTunnel(cl, err)
	return err
}

// text reports whether results are printed as text.
func (a *app) text() bool { return !a.args.has(flagJSON) }

// interruptibly runs read, but returns as soon as ctx ends. It is for reads that take no context, such as one from a pipe.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), fmt.Errorf("gave up waiting for input: %w", ctx.Err())
	}
}
