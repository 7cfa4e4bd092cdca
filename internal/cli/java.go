package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

// standsInForJava reports whether a script that was written for the Java tool may be calling.
func standsInForJava(program string, args arguments) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(program), ".exe"), ".sh")
	return name == "kafka-consumer-groups" && !slices.ContainsFunc(args.order, func(f *flag) bool { return !f.java })
}

// javaCallsItUsage is true for the failures that the Java tool answers with its usage, and exit code 1.
func javaCallsItUsage(err error) bool {
	return errors.Is(err, kgroups.ErrNoCommit) || errors.Is(err, errNegativeOffset)
}

// javaErrorf prints one of the Java tool's error lines. When standing in for that tool it prints to stdout, as that tool does.
// It does so even with --export: the exit code is then 0, and nothing else would mark the CSV as incomplete.
func (a *app) javaErrorf(format string, args ...any) {
	if a.args.java {
		fmt.Fprintf(a.stdout(), "\nError: %s\n", render.Escape(fmt.Sprintf(format, args...)))
	} else {
		a.errorf(format, args...)
	}
}

func (a *app) javaFailure(cause string) {
	a.javaErrorf("Executing consumer group command failed due to %s", cause)
}

func (a *app) reportAsJava(cl *cluster, errs []error) {
	for _, c := range groupByCause(errs) {
		switch {
		case javaCallsItUsage(c.cause):
			a.errorf("%v", c.first)
		case errors.Is(c.cause, kerr.LeaderNotAvailable) && a.action.flag == flagDescribe:
			a.warnf("%v", c.first)
		default:
			a.javaFailure(a.javaCause(cl, c.first))
		}
	}
}

// javaCause describes a failure in the Java tool's words, where scripts may look for them.
// For other failures it adds the name of the Java exception, if there is one.
func (a *app) javaCause(cl *cluster, err error) string {
	e, ofGroup := errors.AsType[*kgroups.GroupError](err)
	known, isKnown := javaErrorFor(err)
	switch {
	case ofGroup && errors.Is(err, kgroups.ErrGroupNotFound):
		return fmt.Sprintf("%sGroupIdNotFoundException: Group %s not found.", javaErrors, e.Group)
	case ofGroup && len(e.Partitions) > 0 && errors.Is(err, kerr.UnknownTopicOrPartition) && isKnown && a.action.flag == flagResetOffsets:
		if slices.ContainsFunc(e.Partitions, isWholeTopic) {
			return known.message
		}
		names := each.Map(e.Partitions, javaName)
		return fmt.Sprintf(`The partitions "%s" do not exist`, strings.Join(names, ","))
	case isKnown:
		return javaErrors + known.class + ": " + cl.explain(err)
	case javaTimesOut(err):
		return javaTimeout + cl.explain(err)
	}
	return cl.explain(err)
}

const javaTimeout = javaErrors + "TimeoutException: "

// javaTimesOut includes a broker that is out of reach, which the Java client tries until its time is up.
func javaTimesOut(err error) bool {
	_, ofBroker := errors.AsType[*kgroups.BrokerError](err)
	op, ofNetwork := errors.AsType[*net.OpError](err)
	lost := ofNetwork && op.Op != "remote error" || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return errors.Is(err, context.DeadlineExceeded) || ofBroker && lost
}

// printLeaderlessAsJava prints the Java tool's sentence for each group whose reset met
// partitions without a leader, and returns the test for the errors that it has covered.
func (a *app) printLeaderlessAsJava(resets []kgroups.GroupReset) (printed func(error) bool) {
	groups := map[string]bool{}
	for _, g := range resets {
		var names []string
		for _, p := range g.Partitions {
			// The other partitions carry the group's error.
			if a.args.java && errors.Is(p.Err, kerr.LeaderNotAvailable) && (g.Err == nil || !errors.Is(p.Err, g.Err)) {
				names = append(names, javaName(p.TopicPartition))
			}
		}
		if len(names) > 0 {
			groups[g.Group] = true
			a.javaFailure(fmt.Sprintf(`The partitions "%s" have no leader`, strings.Join(names, ",")))
		}
	}
	return func(err error) bool {
		e, ok := errors.AsType[*kgroups.GroupError](err)
		return ok && groups[e.Group] && errors.Is(err, kerr.LeaderNotAvailable)
	}
}

func javaName(tp kgroups.TopicPartition) string { return fmt.Sprintf("%s-%d", tp.Topic, tp.Partition) }

// isWholeTopic is true for what stands for a topic whose partitions could not be listed.
func isWholeTopic(tp kgroups.TopicPartition) bool { return tp.Partition < 0 }

// printOtherKindsAsJava prints the Java tool's refusal to describe each group that
// is no consumer group, and returns the test for the errors that it has covered.
func (a *app) printOtherKindsAsJava(s kgroups.Snapshot) (printed func(error) bool) {
	printed = func(err error) bool { return a.args.java && errors.Is(err, kgroups.ErrNotConsumerGroup) }
	for _, g := range s.Groups {
		switch {
		case !printed(g.Err):
		case g.Type == kgroups.TypeClassic:
			a.javaFailure(fmt.Sprintf("java.lang.IllegalArgumentException: GroupId %s is not a consumer group (%s).",
				g.Name, g.ProtocolType))
		default:
			a.javaFailure(fmt.Sprintf("%sGroupIdNotFoundException: Group %s is not a consumer group.", javaErrors, g.Name))
		}
	}
	return printed
}

func (a *app) reportDeletionsAsJava(failed []kgroups.Deletion) {
	a.javaErrorf(someDeletionsFailed)
	for _, d := range failed {
		a.printf("* Group '%s' could not be deleted due to: %s", d.Group, javaException(d.Err))
	}
}

// javaOffsetDeletionError returns the line above the table, or nothing if the
// Java tool calls the request a success: it overlooks a topic that it cannot list.
func javaOffsetDeletionError(d kgroups.OffsetDeletion) string {
	if known, ok := javaErrorFor(d.Err); ok {
		return known.message
	}
	failed := func(p kgroups.PartitionDeletion) bool { return p.Err != nil && !isWholeTopic(p.TopicPartition) }
	switch {
	case d.Err != nil:
		return "Encountered some unknown error: " + javaException(d.Err)
	case slices.ContainsFunc(d.Partitions, failed):
		return "Encountered some partition-level error, see the follow-up details."
	}
	return ""
}

func (a *app) warnOfNoRecordAsJava(tp kgroups.TopicPartition) {
	fmt.Fprintf(a.stdout(), "\nWarn: Partition %d from topic %s is empty. Falling back to latest known offset.\n",
		tp.Partition, render.Escape(tp.Topic))
}

const javaErrors = "org.apache.kafka.common.errors."

// javaError is a broker's error as the Java client knows it.
type javaError struct {
	cause          error
	class, message string
}

func javaErrorFor(err error) (javaError, bool) {
	for _, known := range []javaError{
		{kerr.GroupIDNotFound, "GroupIdNotFoundException", "The group id does not exist."},
		{kerr.NonEmptyGroup, "GroupNotEmptyException", "The group is not empty."},
		{kerr.GroupAuthorizationFailed, "GroupAuthorizationException", "Group authorization failed."},
		{kerr.TopicAuthorizationFailed, "TopicAuthorizationException", "Topic authorization failed."},
		{kerr.UnknownTopicOrPartition, "UnknownTopicOrPartitionException", "This server does not host this topic-partition."},
		{kerr.GroupSubscribedToTopic, "GroupSubscribedToTopicException",
			"Deleting offsets of a topic is forbidden while the consumer group is actively subscribed to it."},
	} {
		if errors.Is(err, known.cause) && !errors.Is(err, kgroups.ErrOutcomeUnknown) {
			return known, true
		}
	}
	return javaError{}, false
}

// javaException returns a broker's error as the Java tool prints it, for scripts that look for the class.
func javaException(err error) string {
	if known, ok := javaErrorFor(err); ok {
		return javaErrors + known.class + ": " + known.message
	}
	if javaTimesOut(err) {
		return javaTimeout + err.Error()
	}
	return err.Error()
}
