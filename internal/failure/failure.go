// Package failure builds the errors of operations that can fail in part.
package failure

import (
	"errors"

	"github.com/kgroups/kgroups/group"
)

// List gathers the errors of an operation's items into its one error.
type List []error

// Group adds the error of a group, unless it is nil.
func (l *List) Group(name string, err error) {
	if err != nil {
		*l = append(*l, &group.Error{Group: name, Err: err})
	}
}

// Partition adds the error of a partition, unless it is nil. A group's partitions that failed alike share one error.
func (l *List) Partition(name string, tp group.TopicPartition, err error) {
	if err == nil {
		return
	}
	const lookBack = 8
	for i := len(*l) - 1; i >= max(0, len(*l)-lookBack); i-- {
		e, ok := errors.AsType[*group.Error]((*l)[i])
		if ok && e.Group == name && len(e.Partitions) > 0 && e.Err.Error() == err.Error() {
			e.Partitions = append(e.Partitions, tp)
			return
		}
	}
	*l = append(*l, &group.Error{Group: name, Partitions: []group.TopicPartition{tp}, Err: err})
}

// Err returns nil if nothing has failed.
func (l List) Err() error { return errors.Join(l...) }

type reworded struct {
	text   string
	causes error
}

func (e *reworded) Error() string { return e.text }
func (e *reworded) Unwrap() error { return e.causes }

// Reword returns an error with a text of its own that still matches its causes.
func Reword(text string, causes ...error) error { return &reworded{text, errors.Join(causes...)} }
