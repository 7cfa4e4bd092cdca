//go:build linux

package bench

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	jobHelp        = "help"
	jobDescribeOne = "describe-one"
	jobResetOne    = "reset-one"
	jobDescribeAll = "describe-all"
	jobResetAll    = "reset-all"
	jobFilter      = "filter"
	jobList        = "list" // a part of jobFilter
	jobRemove      = "remove"
	jobMembers     = "members"
	jobRecovery    = "recovery"
)

// job is one thing that the tools are asked to do.
type job struct {
	name, title string
	// size is the number of groups, for a job on all of them.
	size int
	// command names the tools' command for the job.
	command action
	// prepare readies the cluster for one run, and says what that run is about.
	prepare func(testing.TB) subject
	// check says what is wrong with a finished run.
	check    func(testing.TB, subject, output) error
	exitCode int
	// observe, unless nil, sees the requests of the counted run.
	observe func(*kafkatest.Call)
	// once is set for a job so long that its first run is the only one.
	once    bool
	targets []target
}

// subject fills the blanks of a command.
type subject struct {
	group, topic, instance, file string
	offset                       int64
	// seed is the index of the broker to start from.
	seed int
}

// about starts the tools away from the group's coordinator, as in most runs on a cluster of several brokers.
func (d *dataset) about(group string) subject {
	s := subject{group: group, topic: topicName(0), instance: instanceName(1)}
	if d.Fake != nil {
		s.seed = (int(d.Fake.CoordinatorFor(group)) + 1) % len(d.Addrs)
	}
	return s
}

// output is what a tool left behind.
type output struct {
	tool     tool
	stdout   string
	stderr   string
	stateDir string
}

func helpJob() job {
	return job{name: jobHelp, title: "`--help`", command: showHelp,
		prepare: func(testing.TB) subject { return subject{} },
		check: func(_ testing.TB, _ subject, out output) error {
			if !strings.Contains(out.stdout+out.stderr, "--help") {
				return errors.New("no help was printed")
			}
			return nil
		}}
}

func (d *dataset) describeJob(name, title string, command action, group string, want standings) job {
	return job{name: name, title: title, command: command,
		prepare: func(testing.TB) subject { return d.about(group) },
		check: func(_ testing.TB, _ subject, out output) error {
			return checkLag(out.tool.readLag(out.stdout, group), want)
		}}
}

func (d *dataset) describeOne(t testing.TB) job {
	d.ensureGroups(t, 1)
	return d.describeJob(jobDescribeOne, "Describe one group", describeGroup, groupName(0), d.standings(0, 1))
}

func (d *dataset) describeAll(t testing.TB, groups int) job {
	d.ensureGroups(t, groups)
	j := d.describeJob(jobDescribeAll, "Describe all, "+thousands(groups)+" groups", describeAllGroups, "",
		d.standings(0, groups))
	j.size = groups
	return j
}

// filtered is how many groups the filter job chooses.
const filtered = 10

// describeFiltered chooses the first few of the groups by a pattern.
func (d *dataset) describeFiltered(t testing.TB, groups int) job {
	d.ensureGroups(t, groups)
	chosen := min(filtered, groups)
	j := d.describeJob(jobFilter, fmt.Sprintf("Describe %d of %s groups by `--group-regex`", chosen, thousands(groups)),
		describeByRegex, "", d.standings(0, chosen))
	j.size = groups
	return j
}

// listAll is what describeFiltered is measured against.
func (d *dataset) listAll(t testing.TB, groups int) job {
	d.ensureGroups(t, groups)
	return job{name: jobList, title: "List " + thousands(groups) + " groups", size: groups, command: listGroups,
		prepare: func(testing.TB) subject { return subject{} },
		check: func(_ testing.TB, _ subject, out output) error {
			if names := strings.Fields(out.stdout); len(names) != groups || names[groups-1] != groupName(groups-1) {
				return fmt.Errorf("it lists %d groups", len(names))
			}
			return nil
		}}
}

// describeMembers adds a group and a topic, with a partition for each member.
func (d *dataset) describeMembers(t testing.TB, members int) job {
	group, topic, want := d.groups+1, d.topics, standings{}
	want.add(group, topic, int32(members))
	d.createTopics(t, topic, topic+1, int32(members))
	d.commit(t, want)
	d.joinSilently(t, groupName(group), topicName(topic), members, members)
	return d.describeJob(jobMembers, "Describe a group of "+thousands(members)+" members", describeGroup,
		groupName(group), want)
}

func (d *dataset) removeMember() job {
	const members = 3
	return job{name: jobRemove, title: "Remove a member", command: removeInstance,
		prepare: func(t testing.TB) subject {
			group := kafkatest.Name("crashed")
			d.joinSilently(t, group, topicName(0), members, partitionsPerTopic)
			return d.about(group)
		},
		check: func(t testing.TB, s subject, _ output) error {
			group := d.Describe(t, s.group)
			if _, stayed := group.Member(s.instance); stayed || len(group.Members) != members-1 {
				return fmt.Errorf("after removing %s the members are %v", s.instance, group.Members)
			}
			return nil
		}}
}

func (d *dataset) resetOne(t testing.TB) job {
	d.ensureGroups(t, 1)
	places := d.standings(0, 1)
	return job{name: jobResetOne, title: "Reset one group", command: resetGroup,
		prepare: func(t testing.TB) subject {
			d.evictAll(t, groupName(0))
			// Earlier runs' commits would look like those of a running client, which a reset watches for.
			if _, err := d.Admin.DeleteGroup(kafkatest.Context(t), groupName(0)); err != nil {
				t.Fatal(err)
			}
			d.commit(t, places)
			d.intact = 0
			return d.about(groupName(0))
		},
		check: func(t testing.TB, _ subject, out output) error {
			return errors.Join(d.checkCommits(t, places, 0), checkBackup(out, len(places)))
		}}
}

// resetAll aims each run at another offset, which spares putting the old ones back.
func (d *dataset) resetAll(t testing.TB, groups int) job {
	d.ensureGroups(t, groups)
	places := d.standings(0, groups)
	var offset int64
	return job{
		name:    jobResetAll,
		title:   "Reset all, " + thousands(groups) + " groups",
		size:    groups,
		command: resetAllGroups,
		prepare: func(testing.TB) subject {
			d.intact, offset = 0, offset%shortestLog+1
			return subject{offset: offset}
		},
		check: func(t testing.TB, s subject, out output) error {
			return errors.Join(d.checkCommits(t, places, s.offset), checkBackup(out, len(places)))
		},
	}
}

// checkBackup makes sure that kgroups, the only tool to keep one, paid for its backup.
func checkBackup(out output, partitions int) error {
	if out.tool.name != toolKgroups {
		return nil
	}
	files, err := filepath.Glob(filepath.Join(out.stateDir, "kgroups", "changes", "*.jsonl"))
	if err != nil || len(files) != 1 {
		return errors.Join(err, fmt.Errorf("%d backups were written", len(files)))
	}
	record, err := changes.Open(files[0])
	if err != nil {
		return err
	}
	rows := record.Tally().Done
	if rows != partitions {
		return fmt.Errorf("the backup holds %d of %d partitions", rows, partitions)
	}
	return nil
}
