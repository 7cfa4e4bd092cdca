// Package diagnose finds what is wrong with groups. It is pure: [Evidence] goes in, and findings come out.
// It reads no clock and asks no broker. To diagnose a live cluster, call kgroups.Client.Diagnose.
//
// For each group, the evidence is first worked up into facts: the state of each partition, how often each member
// commits and how long it has not, which processes keep crashing, and so on. Then each of the [Rules] looks at those
// facts. A rule changes nothing and sees no other rule's findings, so the order in which they run does not matter.
//
// # Adding a rule
//
// Write rule_NAME.go with the constant for its kind and a function from *facts to a result, as rule_idle_members.go
// does. Give it a row in rules.go, at its rank, and a test: story in scenario_test.go builds a healthy group to spoil.
// Any threshold goes to thresholds.go, with its reason. What two rules need to know is a fact, in facts.go.
// Then "make docs" lists the rule in the manual, and "go test ./test/api -update" records its kind.
//
// Every rule runs on every group, so a rule itself leaves out those that it does not fit: see facts.crashing,
// facts.judgedAsShareGroup and facts.progressIsJudged. It may also run before the window is full. If it cannot
// tell yet, it raises a doubt, or sets needsMoreSamples to say nothing meanwhile.
package diagnose
