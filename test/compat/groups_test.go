package compat

import "testing"

const (
	longGroup = "a-group-whose-name-is-wider-than-any-column"
	longTopic = "a.topic.whose.name.is.wider.than.any.column"
	// The emoji is two units wide to Java, and the Chinese letters one each.
	foreignGroup = "grüße-订单-🚀-und-noch-mehr"
	quotedGroup  = `with "quotes", commas`
)

// fixture is a group that the command lines work on.
type fixture struct {
	// kind is the type and state that the broker must show.
	kind string
	// build creates the group and returns who may commit for it. Without it, commits alone make the group.
	build   func(t *testing.T, w *world, group string) member
	commits []commit
	// onRequest keeps a group out of the cases that do not name it, as it would spoil --all-groups.
	onRequest bool
}

var (
	onOrders = []commit{{"orders", 0, 5, -1, ""}, {"orders", 1, 6, -1, ""}, {"orders", 2, 7, -1, ""}}
	onOne    = []commit{{"orders", 1, 6, -1, ""}}
	// A running group lacks one commit, and has one on a topic that it no longer reads.
	whileRunning = []commit{{"orders", 0, 4, 0, "note"}, {"orders", 1, 10, 0, ""}, {"retired", 0, 0, -1, ""}}
)

var fixtures = map[string]fixture{
	"classic":     {kind: "classic Stable", build: buildClassic, commits: whileRunning},
	"dynamic":     {kind: "classic Stable", build: buildDynamic},
	"preparing":   {kind: "classic PreparingRebalance", build: buildPreparing, commits: onOrders},
	"completing":  {kind: "classic CompletingRebalance", build: buildCompleting},
	"modern":      {kind: "consumer Stable", build: buildModern, commits: whileRunning},
	"reconciling": {kind: "consumer Reconciling", build: buildReconciling, commits: onOrders},
	"mixed":       {kind: "consumer Stable", build: buildMixed, commits: onOrders},

	"idle": {kind: "classic Empty", commits: onOrders},
	"stopped": {kind: "classic Empty", build: buildStopped("consumer"),
		commits: []commit{{"orders", 0, 4, 0, "note"}, {"orders", 1, 9, 0, ""}, {"payments", 0, 2, 0, ""}}},
	"stopped-modern": {kind: "consumer Empty", build: buildStoppedModern, commits: onOrders},
	"bare":           {kind: "classic Empty", build: buildStopped("consumer")},
	"out-of-range": {kind: "classic Empty",
		commits: []commit{{"orders", 0, 1, -1, ""}, {"orders", 1, 1234567890123456789, -1, ""}}},
	longGroup:    {kind: "classic Empty", commits: []commit{{longTopic, 2, 0, -1, ""}, {longTopic, 11, 0, -1, ""}}},
	foreignGroup: {kind: "classic Empty", commits: onOne},
	quotedGroup:  {kind: "classic Empty", commits: onOne},

	"connect":         {kind: "classic Stable", build: buildConnect},
	"stopped-connect": {kind: "classic Empty", build: buildStopped("connect")},
	"share":           {kind: "share Empty", build: buildShare},
	"streams":         {kind: "streams Empty", build: buildStreams, commits: onOne},

	"=1+1":      {kind: "classic Empty", commits: onOne, onRequest: true},
	"bell\aing": {kind: "classic Empty", commits: onOne, onRequest: true},
	"stranded": {kind: "classic Empty", commits: []commit{{"offline", 0, 1, -1, ""}, {"offline", 1, 1, -1, ""}},
		onRequest: true},
	"orphaned": {kind: "classic Stable", build: buildOrphaned, commits: onOne, onRequest: true},
	"doubled":  {kind: "classic Stable", build: buildDoubled, commits: onOne, onRequest: true},
	"negative": {kind: "classic Empty", onRequest: true,
		commits: []commit{{"orders", 0, -1, 0, ""}, {"orders", 1, -2, 0, ""}, {"orders", 2, 7, 0, ""}}},
}

// buildClassic has a static member, a dynamic one, and one without partitions.
func buildClassic(t *testing.T, w *world, group string) member {
	request := joinRequest(group, "consumer", new("an-instance-id-wider-than-its-column"), "orders", "payments")
	w.join(t, "static", request)
	dynamic := w.knock(t, "a-client-id-wider-than-its-column",
		joinRequest(group, "consumer", nil, "orders", "payments"))
	w.knock(t, "spare", joinRequest(group, "consumer", nil, "orders"))
	leader := w.join(t, "static", request)
	w.sync(t, leader, map[string]assignment{leader.id: {"orders": {2, 0}, "payments": {1}},
		dynamic: {"orders": {1}, "payments": {0}}})
	return leader
}

// buildDynamic leaves two of its topic's partitions without an owner.
func buildDynamic(t *testing.T, w *world, group string) member {
	return w.joinAlone(t, group, "consumer", assignment{"orders": {1}})
}

// buildDoubled gives two partitions to both its members, as a faulty assignor does.
func buildDoubled(t *testing.T, w *world, group string) member {
	request := joinRequest(group, "consumer", nil, "orders")
	w.join(t, "first", request)
	second := w.knock(t, "second-with-a-longer-id", joinRequest(group, "consumer", nil, "orders"))
	leader := w.join(t, "first", request)
	w.sync(t, leader, map[string]assignment{leader.id: {"orders": {0, 1, 2}}, second: {"orders": {0, 1}}})
	return leader
}

func buildOrphaned(t *testing.T, w *world, group string) member {
	return w.joinAlone(t, group, "consumer", assignment{"orders": {1}, "deleted": {0}})
}

func buildPreparing(t *testing.T, w *world, group string) member {
	m := w.joinAlone(t, group, "consumer", assignment{"orders": {0, 1, 2}})
	w.knock(t, "newcomer", joinRequest(group, "consumer", nil, "orders"))
	return m
}

func buildCompleting(t *testing.T, w *world, group string) member {
	return w.join(t, "solo", joinRequest(group, "consumer", nil, "orders"))
}

func buildModern(t *testing.T, w *world, group string) member {
	static := w.heartbeat(t, member{group: group, id: "first", instance: new("pod-0")}, "orders", "payments")
	w.heartbeat(t, member{group: group, id: "second"}, longTopic)
	return w.heartbeat(t, static, "orders", "payments")
}

// buildReconciling has a member that never gives up what the other is to get.
func buildReconciling(t *testing.T, w *world, group string) member {
	holder := w.heartbeat(t, member{group: group, id: "holder"}, "orders")
	w.heartbeat(t, member{group: group, id: "waiter"}, "orders")
	return holder
}

func buildMixed(t *testing.T, w *world, group string) member {
	upgraded := w.heartbeat(t, member{group: group, id: "upgraded"}, "orders")
	w.sync(t, w.join(t, "old", joinRequest(group, "consumer", nil, "payments")), nil)
	return w.heartbeat(t, upgraded, "orders")
}

func buildStopped(protocolType string) func(*testing.T, *world, string) member {
	return func(t *testing.T, w *world, group string) member {
		w.leave(t, w.joinAlone(t, group, protocolType, nil))
		return outsider(group)
	}
}

func buildStoppedModern(t *testing.T, w *world, group string) member {
	w.leave(t, w.heartbeat(t, member{group: group, id: "gone"}, "orders"))
	return outsider(group)
}

func buildConnect(t *testing.T, w *world, group string) member {
	return w.joinAlone(t, group, "connect", nil)
}

func buildShare(t *testing.T, w *world, group string) member {
	w.shareHeartbeat(t, group, joining)
	w.shareHeartbeat(t, group, leaving)
	return outsider(group)
}

func buildStreams(t *testing.T, w *world, group string) member {
	w.streamsHeartbeat(t, group, joining)
	w.streamsHeartbeat(t, group, leaving)
	return outsider(group)
}
