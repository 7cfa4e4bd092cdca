package cli

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/connect"
)

// noteUnreadLog says why an action had to go by watching alone.
func noteUnreadLog(out *output, err error) {
	switch {
	case err == nil:
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		out.Notef("The cluster shows no topic __consumer_offsets, so kgroups went by watching alone. %s.", hiddenLog)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		out.Notef("With READ on the topic __consumer_offsets, kgroups would see when each member joined and last "+
			"committed. It went by watching alone. %s.", hiddenLog)
	default:
		out.Warnf("the coordinator's log could not be read: %v", err)
	}
}

// noteNothingToJudgeBy says why a status leaves groups open.
func noteNothingToJudgeBy(out *output, cl *connect.Cluster, err error) {
	switch {
	case err == nil:
		return
	case errors.Is(err, kerr.UnknownTopicOrPartition), errors.Is(err, kerr.TopicAuthorizationFailed):
		out.Notef("Without READ on the topic __consumer_offsets, most verdicts take watching. %s.", hiddenLog)
	default:
		out.Warnf("the coordinator's log could not be read: %v", err)
	}
	out.Suggest("To watch", command(cl, diagnoseAction, nil, flagAllGroups.String()))
}

const hiddenLog = "Confluent Cloud and Event Hubs hide that topic"

// warnOfNoCommitTimes follows a description that lacks them.
func warnOfNoCommitTimes(out *output, err error) {
	switch {
	case err == nil:
	case errors.Is(err, kerr.UnknownTopicOrPartition), errors.Is(err, kerr.TopicAuthorizationFailed):
		out.Warnf("no commit times, which take READ on the topic __consumer_offsets: %v", err)
		out.Notef("%s. There, %s %s shows whether commits move.", hiddenLog, describeAction.Word, flagWatch)
	default:
		out.Warnf("no commit times: %v", err)
	}
}

// suggestWithoutLog follows the errors of an action that cannot do without the coordinator's log.
func suggestWithoutLog(out *output, errs []error) {
	if slices.ContainsFunc(errs, func(err error) bool { return errors.Is(err, kgroups.ErrLogUnavailable) }) {
		out.Notef("Without that log, reset %s goes back by the records' times, undo takes back a change of kgroups, "+
			"and describe %s and diagnose watch the group as it runs.", flagByDuration, flagWatch)
	}
}
