package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/render"
)

// standsInForJava reports whether a script that was written for the Java tool may be calling.
func standsInForJava(program string, args arguments) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(program), ".exe"), ".sh")
	return name == "kafka-consumer-groups" && !slices.ContainsFunc(args.order, func(f *flag) bool { return !f.java })
}

// javaCallsItUsage is true for the failures that the Java tool answers with its usage, and exit code 1.
func javaCallsItUsage(err error) bool {
	return errors.Is(err, kgroups.ErrNoCommit)
}

// javaErrorf prints one of the Java tool's own error lines: where that tool does if standing in for it.
func (a *app) javaErrorf(format string, args ...any) {
	if a.args.java && !a.args.has(flagExport) {
		fmt.Fprintf(a.stdout(), "\nError: %s\n", render.Escape(fmt.Sprintf(format, args...)))
	} else {
		a.errorf(format, args...)
	}
}

func (a *app) reportAsJava(errs []error) {
	for _, c := range complaints(errs) {
		switch {
		case javaCallsItUsage(c.cause):
			a.errorf("%v", c.first)
		case errors.Is(c.cause, kerr.LeaderNotAvailable) && a.action.flag == flagDescribe:
			a.warnf("%v", c.first)
		case errors.Is(c.cause, kgroups.ErrGroupNotFound) && len(c.groups) > 0:
			a.javaErrorf("Executing consumer group command failed due to %sGroupIdNotFoundException: Group %s not found.", javaErrors, c.groups[0])
		default:
			a.javaErrorf("Executing consumer group command failed due to %s", a.explain(c.first))
		}
	}
}

const javaErrors = "org.apache.kafka.common.errors."

// javaException returns a broker's error as the Java tool prints it, for scripts that look for the class.
func javaException(err error) string {
	for _, known := range []struct {
		cause error
		text  string
	}{
		{kerr.GroupIDNotFound, "GroupIdNotFoundException: The group id does not exist."},
		{kerr.NonEmptyGroup, "GroupNotEmptyException: The group is not empty."},
		{kerr.GroupAuthorizationFailed, "GroupAuthorizationException: Group authorization failed."},
		{kerr.TopicAuthorizationFailed, "TopicAuthorizationException: Topic authorization failed."},
		{kerr.UnknownTopicOrPartition, "UnknownTopicOrPartitionException: This server does not host this topic-partition."},
		{kerr.GroupSubscribedToTopic, "GroupSubscribedToTopicException: Deleting offsets of a topic is forbidden while the consumer group is actively subscribed to it."},
	} {
		if errors.Is(err, known.cause) && !errors.Is(err, kgroups.ErrOutcomeUnknown) {
			return javaErrors + known.text
		}
	}
	return err.Error()
}
