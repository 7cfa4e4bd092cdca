package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/nearest"
)

// joinedType is the type that errors.Join returns. An error with two %w also
// unwraps to a list, but it is one sentence and must stay whole.
var joinedType = reflect.TypeOf(errors.Join(errors.ErrUnsupported))

// leaves returns the single errors that errors.Join has put together, at any depth.
func leaves(err error) []error {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok && reflect.TypeOf(err) == joinedType {
		return slices.Concat(each.Map(joined.Unwrap(), leaves)...)
	}
	return []error{err}
}

// complaint is one cause, with all the groups that it affects.
type complaint struct {
	first  error
	cause  error
	groups []string
}

// groupByCause folds errors by cause, so that a dead broker is one line and not one per group.
func groupByCause(errs []error) []*complaint {
	var all []*complaint
	byCause := map[string]*complaint{}
	for _, err := range errs {
		cause, groups := err, []string(nil)
		if e, ok := errors.AsType[*kgroups.GroupError](err); ok {
			cause, groups = e.Err, []string{e.Group}
		}
		c := byCause[cause.Error()]
		if c == nil {
			c = &complaint{first: err, cause: cause}
			byCause[cause.Error()], all = c, append(all, c)
		}
		c.groups = append(c.groups, groups...)
	}
	return all
}

// subject names what the complaint is about, or is empty.
func (c *complaint) subject() string {
	groups := slices.Compact(c.groups)
	switch len(groups) {
	case 0:
		return ""
	case 1:
		return strings.TrimSuffix(c.first.Error(), ": "+c.cause.Error())
	}
	return "groups " + someQuoted(groups)
}

func someQuoted(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", quoted(names[:shown]), len(names)-shown)
	}
	return quoted(names)
}

func quoted(names []string) string {
	return strings.Join(each.Map(names, func(name string) string { return "'" + name + "'" }), ", ")
}

// messages returns a line for each cause among errs.
func (cl *cluster) messages(errs []error) []string {
	return each.Map(groupByCause(errs), func(c *complaint) string {
		return strings.TrimPrefix(c.subject()+": ", ": ") + cl.explain(c.cause)
	})
}

// report prints err with hints, and returns it. cl is nil for an error of connect, which names no broker or group.
func (a *app) report(ctx context.Context, cl *cluster, err error) error {
	a.reportExcept(ctx, cl, err, func(error) bool { return false })
	return err
}

// reportExcept leaves out the errors that the action has printed itself, as it does hazards.
func (a *app) reportExcept(ctx context.Context, cl *cluster, err error, printed func(error) bool) {
	if _, ok := errors.AsType[*usageError](err); ok || errors.Is(err, kgroups.ErrInvalidOptions) {
		return // run prints these
	}
	errs := slices.DeleteFunc(leaves(err), func(err error) bool { return isHazard(err) || printed(err) })
	if a.args.java {
		a.reportAsJava(cl, errs)
		return
	}
	for _, message := range cl.messages(errs) {
		a.errorf("%s", message)
	}
	a.hint(ctx, cl, leaves(err))
}

// hint says what to do about a lack of time, unknown outcomes and missing groups.
func (a *app) hint(ctx context.Context, cl *cluster, errs []error) {
	var unknown, missing []string
	var needed time.Duration
	for _, err := range errs {
		if late, ok := errors.AsType[*kgroups.DeadlineError](err); ok {
			needed = max(needed, late.Needed)
		}
		if e, ok := errors.AsType[*kgroups.GroupError](err); ok && errors.Is(err, kgroups.ErrOutcomeUnknown) {
			unknown = append(unknown, e.Group)
		} else if ok && errors.Is(err, kgroups.ErrGroupNotFound) {
			missing = append(missing, e.Group)
		}
	}
	if needed > 0 {
		a.notef("The job needs more time: try %s %d.", flagTimeout, ampleTimeout(needed, cl.timeout).Milliseconds())
	}
	if slices.Contains(unknown, "") {
		a.notef("To check: %s", cl.groupCommand(flagDescribe, ""))
	}
	if unknown = without(unknown, []string{""}); len(unknown) > 0 {
		words := []string{flagDescribe.String()}
		for _, group := range slices.Compact(unknown) {
			words = append(words, withValue(flagGroup, group)...)
		}
		if a.action.flag == flagRemoveMembers {
			words = append(words, flagMembers.String())
		}
		a.notef("To check: %s", cl.command(words...))
	}
	a.suggestKinds(cl, errs)
	a.suggestGroups(ctx, cl, slices.Compact(missing))
}

// ampleTimeout leaves room for the steps that were not reached, of which committing takes many times as long as reading.
func ampleTimeout(needed, had time.Duration) time.Duration {
	return max(10*needed, 2*had).Truncate(defaultTimeout) + defaultTimeout
}

// suggestGroups offers similar names for missing groups. If the listing fails, it prints nothing.
func (a *app) suggestGroups(ctx context.Context, cl *cluster, missing []string) {
	const most = 5
	if len(missing) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	listings, _ := cl.client.List(ctx, kgroups.ListOptions{Kinds: groupKinds})
	names := each.Map(listings, func(l kgroups.Listing) string { return l.Name })
	for _, group := range missing[:min(most, len(missing))] {
		if likely := nearest.Likely(group, names, 3); len(likely) > 0 && group != "" && !slices.Contains(likely, group) {
			a.notef("Instead of '%s', did you mean %s?", group, quoted(likely))
		}
	}
}
