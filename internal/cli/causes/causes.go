// Package causes takes the library's joined errors apart, and sorts them by what went wrong.
package causes

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

// joinedType is the type that errors.Join returns. An error with two %w also
// unwraps to a list, but it is one sentence and must stay whole.
var joinedType = reflect.TypeOf(errors.Join(errors.ErrUnsupported))

// Leaves returns the single errors that errors.Join has put together, at any depth.
func Leaves(err error) []error {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok && reflect.TypeOf(err) == joinedType {
		return slices.Concat(each.Map(joined.Unwrap(), Leaves)...)
	}
	return []error{err}
}

// Cause is one thing that went wrong, with all the groups that it affects.
type Cause struct {
	// Err is the cause alone, and First is the first error that had it.
	Err, First error
	groups     []string
}

// Group folds errors by cause, so that a dead broker is one line and not one per group.
func Group(errs []error) []*Cause {
	var all []*Cause
	byCause := map[string]*Cause{}
	for _, err := range errs {
		cause, groups := err, []string(nil)
		if e, ok := errors.AsType[*kgroups.GroupError](err); ok {
			cause, groups = e.Err, []string{e.Group}
		}
		c := byCause[cause.Error()]
		if c == nil {
			c = &Cause{First: err, Err: cause}
			byCause[cause.Error()] = c
			all = append(all, c)
		}
		c.groups = append(c.groups, groups...)
	}
	return all
}

// Subject names what the cause affects, or is empty.
func (c *Cause) Subject() string {
	groups := slices.Compact(c.groups)
	switch len(groups) {
	case 0:
		return ""
	case 1:
		return strings.TrimSuffix(c.First.Error(), ": "+c.Err.Error())
	}
	return "groups " + render.SomeQuoted(groups)
}
