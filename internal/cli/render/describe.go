package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// List writes group names, or with a type or state column the Java tool's table.
func List(w *Text, listings []kgroups.Listing, withType, withState bool) {
	if !withType && !withState {
		for _, l := range listings {
			w.Unbroken(Escape(l.Name))
		}
		return
	}
	t := javaTable(fitted("GROUP", 15))
	if withType {
		t.columns = append(t.columns, fixed("TYPE", 20))
	}
	if withState {
		t.columns = append(t.columns, fixed("STATE", 20))
	}
	for _, l := range listings {
		t.add(l.Name)
		if withType {
			t.add(string(l.Type))
		}
		if withState {
			t.add(cmp.Or(string(l.State), "Unknown"))
		}
	}
	t.columns[0].width += 10
	t.write(w, shortened("GROUP", shortestName))
}

func logOf(p kgroups.Partition) kgroups.Log {
	if p.Log == nil {
		return kgroups.Log{}
	}
	return *p.Log
}

func instant(t time.Time) string {
	if t.IsZero() {
		return missing
	}
	return t.UTC().Format(time.RFC3339)
}

func spanIf(d time.Duration, known bool) string {
	if !known {
		return missing
	}
	return Span(d)
}

// Members writes the table of --describe --members.
func Members(w *Text, g *kgroups.Group, verbose bool) {
	if len(g.Members) > 0 && g.Members[0].Tasks != nil {
		streamsMembers(w, g, verbose)
		return
	}
	if w.fitsJavaTables() {
		membersByName(w, g, verbose)
		return
	}
	has := func(is func(kgroups.Member) bool) bool { return slices.ContainsFunc(g.Members, is) }
	static := has(func(m kgroups.Member) bool { return m.InstanceID != "" })
	mixed := has(func(m kgroups.Member) bool { return m.Protocol == kgroups.TypeClassic }) &&
		has(func(m kgroups.Member) bool { return m.Protocol == kgroups.TypeConsumer })
	hasEpochs := g.Type.HasEpochs()

	t := javaTable(fitted("GROUP", 15), fitted("CONSUMER-ID", 15))
	if static {
		t.columns = append(t.columns, fitted("GROUP-INSTANCE-ID", 17))
	}
	t.columns = append(t.columns, fitted("HOST", 15), fitted("CLIENT-ID", 15), fixed("#PARTITIONS", 15))
	if verbose {
		t.columns = append(t.columns, fixed("CURRENT-EPOCH", 15), fittedList("CURRENT-ASSIGNMENT", 20),
			fixed("TARGET-EPOCH", 15), fittedList("TARGET-ASSIGNMENT", 20))
	} else {
		t.columns = append(t.columns, fixed("", 0)) // the Java tool ends these lines with a space
	}
	if verbose && mixed {
		t.columns = append(t.columns, fixed("UPGRADED", 0))
	}
	for _, m := range g.Members {
		t.add(g.Name, m.ID)
		if static {
			t.add(m.InstanceID)
		}
		t.add(m.Host, m.ClientID, numberIf(len(m.Assignment), !m.AssignmentUnreadable))
		if verbose {
			t.add(numberIf(m.Epoch, hasEpochs), Partitions(m.Assignment), numberIf(g.TargetEpoch, hasEpochs),
				Partitions(m.Target))
		} else {
			t.add("")
		}
		if verbose && mixed {
			t.add(fmt.Sprint(m.Protocol == kgroups.TypeConsumer))
		}
	}
	t.writeSpaced(w)
}

// membersByName is Members for a terminal.
func membersByName(w *Text, g *kgroups.Group, verbose bool) {
	titles := []string{"#PARTITIONS", "CLIENT-ID", "CONSUMER-ID"}
	epochs := verbose && g.Type.HasEpochs()
	if verbose {
		titles = append(titles, "CURRENT-ASSIGNMENT")
	}
	if epochs {
		titles = append(titles, "CURRENT-EPOCH", "TARGET-ASSIGNMENT", "TARGET-EPOCH")
	}
	if verbose && g.MixesProtocols() {
		titles = append(titles, "UPGRADED")
	}
	t := newMemberTable(w, titles...)
	for _, m := range g.Members {
		t.addMember(g.Name, m, g.Members)
		t.add(numberIf(len(m.Assignment), !m.AssignmentUnreadable), orMissing(m.ClientID), m.ID)
		if verbose {
			t.add(Partitions(m.Assignment))
		}
		if epochs {
			t.add(number(m.Epoch), Partitions(m.Target), number(g.TargetEpoch))
		}
		if verbose && g.MixesProtocols() {
			t.add(fmt.Sprint(m.Protocol == kgroups.TypeConsumer))
		}
	}
	t.writeSpaced(w, asHeading("GROUP"), memberIDs(g.Members), dropped("CLIENT-ID"), below("CURRENT-ASSIGNMENT"),
		below("TARGET-ASSIGNMENT"), shortened("MEMBER", longName), dropped("TARGET-EPOCH"), below("UPGRADED"),
		shortened("MEMBER", shortestName))
}

// memberIDs keeps the column of member ids in sight if a command could name some member in no other way.
func memberIDs(members []kgroups.Member) concession {
	if each.All(members, func(m kgroups.Member) bool { return m.InstanceID != "" }) {
		return dropped("CONSUMER-ID")
	}
	return belowAsFlag("CONSUMER-ID", "--member")
}

// Subscriptions returns a sentence for each set of topics that members of a group ask for, as far as Kafka shows them.
func Subscriptions(g *kgroups.Group) (sentences []string) {
	subscribers := map[string][]kgroups.Member{}
	for _, m := range g.Members {
		wanted := slices.Clone(m.Subscription)
		if m.Pattern != "" {
			wanted = append(wanted, "the pattern "+quote(m.Pattern))
		}
		if topics := strings.Join(wanted, ", "); topics != "" {
			subscribers[topics] = append(subscribers[topics], m)
		}
	}
	for _, topics := range slices.Sorted(maps.Keys(subscribers)) {
		who := "every member"
		if some := subscribers[topics]; len(some) < len(g.Members) {
			names := each.Map(some, words.Members(g.Members).Name)
			who = strings.Join(slices.Sorted(slices.Values(names)), ", ")
		}
		sentences = append(sentences, fmt.Sprintf("Subscribed to %s in group '%s': %s.", topics, g.Name, who))
	}
	return sentences
}

func streamsMembers(w *Text, g *kgroups.Group, verbose bool) {
	titles := []string{"PROCESS", "ACTIVE-TASKS", "STANDBY-TASKS", "WARM-UP-TASKS"}
	if verbose {
		titles = append(titles, "EPOCH", "PARTITIONS")
	}
	if w.Width > 0 {
		titles = append(titles, "CONSUMER-ID")
	}
	t := newMemberTable(w, titles...)
	tasks := func(tasks []kgroups.StreamsTask) string {
		return Partitions(each.Map(tasks, func(t kgroups.StreamsTask) kgroups.TopicPartition {
			return kgroups.TopicPartition{Topic: t.Subtopology, Partition: t.Partition}
		}))
	}
	for _, m := range g.Members {
		t.addMember(g.Name, m, g.Members)
		t.add(m.Tasks.ProcessID, tasks(m.Tasks.Active), tasks(m.Tasks.Standby), tasks(m.Tasks.WarmUp))
		if verbose {
			t.add(number(m.Epoch), Partitions(m.Assignment))
		}
		if w.Width > 0 {
			t.add(m.ID)
		}
	}
	t.writeSpaced(w, asHeading("GROUP"), memberIDs(g.Members), below("PARTITIONS"), dropped("PROCESS"),
		below("WARM-UP-TASKS"), below("STANDBY-TASKS"), shortened("MEMBER", longName), below("ACTIVE-TASKS"),
		shortened("MEMBER", shortestName))
}

// State writes the table of --describe --state.
func State(w *Text, g *kgroups.Group, verbose bool) {
	columns := []column{fitted("GROUP", 15), fitted("COORDINATOR (ID)", 25), fixed("ASSIGNMENT-STRATEGY", 20),
		fixed("STATE", 20)}
	cells := []string{g.Name, fmt.Sprintf("%s:%d  (%d)", g.Coordinator.Host, g.Coordinator.Port, g.Coordinator.ID),
		orMissing(g.Assignor), string(g.State)}
	if hasEpochs := g.Type.HasEpochs(); verbose {
		columns = append(columns, fixed("GROUP-EPOCH", 15), fixed("TARGET-ASSIGNMENT-EPOCH", 25))
		cells = append(cells, numberIf(g.Epoch, hasEpochs), numberIf(g.TargetEpoch, hasEpochs))
	}
	t := javaTable(append(columns, fixed("#MEMBERS", 0))...)
	t.add(append(cells, number(len(g.Members)))...)
	t.writeSpaced(w, asHeading("GROUP"), below("COORDINATOR (ID)"), below("ASSIGNMENT-STRATEGY"))
}
