package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The outcomes, as the JSON spells them.
const (
	planned   = "planned"
	done      = "done"
	absent    = "absent"
	restarted = "restarted"
	failed    = "failed"
	unknown   = "unknown"
)

// claim is what a report says became of an item.
type claim struct {
	outcome string
	value   int64
}

// report is what a command printed, in either format.
type report struct {
	shown  state
	claims map[item]claim
	// hasErrors is what a JSON document says of itself.
	hasErrors bool
	// backup and hazards are those of a JSON document.
	backup  string
	hazards []string
	// saysWhole and saysCutShort are what a history says of itself.
	saysWhole, saysCutShort bool
}

func parseReport(c *command, stdout, stderr string) (report, error) {
	r := report{shown: state{}, claims: map[item]claim{}}
	if c.name == "history" {
		return r.fromHistory(c, stdout)
	}
	if c.name == "lag" {
		return r.fromLag(c, stdout)
	}
	if c.json {
		return r.fromJSON(c, stdout)
	}
	if c.name == "delete" {
		r.readDeletions(c, stdout, stderr)
	}
	if slices.Contains(c.args, "--prometheus") {
		r.readMetrics(stdout)
		return r, nil
	}
	if c.name == "peek" {
		r.readRecords(c.groups[0].name, stdout)
		return r, nil
	}
	return r, r.readTables(c, stdout)
}

type memberJSON struct{ MemberID, InstanceID, Requested, Outcome string }

type partitionJSON struct {
	Topic, Outcome                       string
	Partition                            int32
	Offset, LogEndOffset, Lag, NewOffset *int64
	Records                              []struct{ Offset int64 }
}

type conditionJSON struct {
	Condition string
	Measured  *int64
	Error     *struct{ Code string }
}

// measures says what the conditions of a check show.
var measures = map[string]aspect{"min-members": size, "max-lag": totalLag, "caught-up": totalLag}

type document struct {
	Version int
	Backup  string
	Errors  []struct{ Code string }
	Groups  []struct {
		Group, State, Outcome string
		Members, Removed      []memberJSON
		Partitions, Offsets   []partitionJSON
		TotalLag              *int64
		LagComplete           bool
		Conditions            []conditionJSON
		Hazards               []struct{ Kind string }
		Error                 *struct{ Code string }
	}
}

func (r report) show(i item, value *int64) {
	if value != nil {
		r.shown[i] = *value
	}
}

// fromJSON reads the last document, since a watch prints several.
func (r report) fromJSON(c *command, stdout string) (report, error) {
	var doc document
	documents := 0
	for decoder := json.NewDecoder(strings.NewReader(stdout)); decoder.More(); documents++ {
		doc = document{}
		if err := decoder.Decode(&doc); err != nil {
			return r, err
		}
	}
	if doc.Version != 1 || documents > max(1, c.samples) {
		return r, fmt.Errorf("%d documents, the last of version %d", documents, doc.Version)
	}
	r.hasErrors, r.backup = len(doc.Errors) > 0, doc.Backup
	for _, g := range doc.Groups {
		for _, h := range g.Hazards {
			r.hazards = append(r.hazards, h.Kind)
		}
		if g.Outcome != "" {
			r.claims[groupItem(existence, g.Group)] = claim{g.Outcome, gone}
		} else if g.Error == nil {
			r.shown[groupItem(existence, g.Group)] = present
		}
		for _, condition := range g.Conditions {
			if condition.Error == nil {
				r.show(groupItem(measures[condition.Condition], g.Group), condition.Measured)
			}
		}
		if g.State != "" && g.Conditions == nil {
			r.shown[groupItem(size, g.Group)] = int64(len(g.Members))
		}
		if g.LagComplete {
			r.show(groupItem(totalLag, g.Group), g.TotalLag)
		}
		for _, m := range append(g.Members, g.Removed...) {
			if i := memberItem(g.Group, cmp.Or(m.MemberID, m.InstanceID, m.Requested)); m.Outcome != "" {
				r.claims[i] = claim{m.Outcome, gone}
			} else {
				r.shown[i] = present
			}
		}
		for _, p := range append(g.Partitions, g.Offsets...) {
			at := partition{p.Topic, p.Partition}
			r.show(partitionItem(commit, g.Group, at), p.Offset)
			r.show(partitionItem(logEnd, g.Group, at), p.LogEndOffset)
			r.show(partitionItem(lag, g.Group, at), p.Lag)
			for _, record := range p.Records {
				r.shown[partitionItem(nextRecords, g.Group, at)] += 1 << record.Offset
			}
			if p.Outcome != "" {
				r.claims[partitionItem(commit, g.Group, at)] = claim{p.Outcome, *cmp.Or(p.NewOffset, new(int64(gone)))}
			}
		}
	}
	return r, nil
}

func number(cell string) *int64 {
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return &n
	}
	return nil
}

func partitionOf(topic, cell string) partition {
	return partition{topic, int32(*cmp.Or(number(cell), new(int64(-1))))}
}

// lineWith returns the first line that holds the words.
func lineWith(text, words string) string {
	for line := range strings.Lines(text) {
		if strings.Contains(line, words) {
			return line
		}
	}
	return ""
}

func (r report) readDeletions(c *command, stdout, stderr string) {
	for _, g := range c.groups {
		switch i, quoted := groupItem(existence, g.name), "'"+g.name+"'"; {
		case strings.Contains(lineWith(stdout, "successful"), quoted):
			r.claims[i] = claim{done, gone}
		case strings.Contains(lineWith(stdout, "Dry run"), quoted):
			r.claims[i] = claim{planned, gone}
		case strings.Contains(lineWith(stderr, "To check: "), g.name):
			r.claims[i] = claim{unknown, gone}
		}
	}
}

func (r report) readRecords(group, stdout string) {
	var at partition
	for line := range strings.Lines(stdout) {
		var name string
		var offset, end int64
		line = strings.Replace(line, "start offset", "commit", 1)
		if _, err := fmt.Sscanf(line, "%s commit %d, log end %d,", &name, &offset, &end); err == nil {
			topic, cell, _ := strings.Cut(name, ":")
			at = partitionOf(topic, cell)
			r.shown[partitionItem(logEnd, group, at)] = end
		} else if strings.HasSuffix(line, " is here --\n") { // the records so far lie before the commit
			delete(r.shown, partitionItem(nextRecords, group, at))
		} else if _, err := fmt.Sscanf(line, " offset %d", &offset); err == nil {
			r.shown[partitionItem(nextRecords, group, at)] += 1 << offset
		}
	}
}

var groupMetric = regexp.MustCompile(`(?m)^kgroups_group_(\w+)\{group="(.*)"\} (\d+)$`)

func (r report) readMetrics(stdout string) {
	for _, series := range groupMetric.FindAllStringSubmatch(stdout, -1) {
		switch name, group, value := series[1], series[2], number(series[3]); {
		case name == "members":
			r.show(groupItem(size, group), value)
		case name == "lag_offsets" && strings.Contains(stdout, `_lag_complete{group="`+group+`"} 1`):
			r.show(groupItem(totalLag, group), value)
		}
	}
}

func (r report) readTables(c *command, stdout string) error {
	if c.name == "diagnose" || c.name == "status" || c.name == "watch" {
		return nil
	}
	header := ""
	for line := range strings.Lines(stdout) {
		cells := strings.Fields(line)
		line = strings.Join(cells, " ")
		switch {
		case line == "":
			header = ""
		case c.name == "list":
			r.shown[groupItem(existence, line)] = present
		case c.name == "export-offsets":
			row := strings.Split(c.groups[0].name+","+line, ",")
			row = row[len(row)-4:]
			r.show(partitionItem(commit, row[0], partitionOf(row[1], row[2])), number(row[3]))
		case cells[0] == "GROUP" || cells[0] == "TOPIC":
			header = line
		case header != "":
			if err := r.readRow(c, header, line, cells); err != nil {
				return err
			}
		}
	}
	return nil
}

var removalWords = []struct{ words, outcome string }{
	{"would be removed", planned}, {"not removed", failed}, {"removed", done}, {"already gone", absent},
	{"no such member", absent}, {"restarted, left alone", restarted}, {"unknown", unknown},
}

func (r report) readRow(c *command, header, line string, cells []string) error {
	has := func(title string) bool { return strings.Contains(header, title) }
	switch name := cells[0]; {
	case has("OUTCOME"):
		id := cells[1]
		if id == "-" {
			id = cells[2]
		}
		if has("WHY") && cells[6] == "stays" {
			return nil
		}
		for _, known := range removalWords {
			if strings.HasSuffix(strings.TrimSuffix(line, " not listed"), known.words) {
				r.claims[memberItem(name, id)] = claim{known.outcome, gone}
				return nil
			}
		}
		return fmt.Errorf("no outcome in %q", line)
	case has("NEW-OFFSET"):
		cell, outcome := cells[slices.Index(strings.Fields(header), "NEW-OFFSET")], done
		switch {
		case cell == unknown:
			outcome = unknown
		case cell == "-":
			outcome = failed
		case c.dryRun:
			outcome = planned
		}
		r.claims[partitionItem(commit, name, partitionOf(cells[1], cells[2]))] = claim{outcome,
			*cmp.Or(number(cell), new(int64(gone)))}
	case has("STATUS"):
		outcome := cmp.Or(map[string]string{"Successful": done, "Would": planned}[cells[2]], failed)
		if strings.Contains(line, "outcome unknown") {
			outcome = unknown
		}
		r.claims[partitionItem(commit, c.groups[0].name, partitionOf(cells[0], cells[1]))] = claim{outcome, gone}
	case has("LOG-END-OFFSET"):
		for i, a := range []aspect{commit, logEnd, lag} {
			if cell := cells[3+i]; number(cell) == nil && cell != "-" {
				return fmt.Errorf("neither a number nor - in %q", line)
			}
			r.show(partitionItem(a, name, partitionOf(cells[1], cells[2])), number(cells[3+i]))
		}
	case has("VERDICT") && strings.Contains(line, "not counting"):
	case has("VERDICT"):
		if i := slices.IndexFunc(cells, func(cell string) bool { return cell == "holds" || cell == "fails" }); i >= 0 {
			r.show(groupItem(measures[cells[1]], name), number(cells[i+1]))
		}
	case has("TOTAL-LAG"):
		r.show(groupItem(size, name), number(cells[2]))
		r.show(groupItem(totalLag, name), number(cells[3]))
	case has("#PARTITIONS"):
		r.shown[memberItem(name, cells[1])] = present
	case has("#MEMBERS"):
		r.show(groupItem(size, name), number(cells[len(cells)-1]))
	case !has("OWNER"):
		return fmt.Errorf("unknown table %q", header)
	}
	return nil
}
