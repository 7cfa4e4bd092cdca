package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/kgroups/kgroups"
)

func TestStreamedGroupsAreLaidOutAsTheEncoderWould(t *testing.T) {
	const decoy = `"groups": null "groups":null`
	for count := range 3 {
		for _, oneLine := range []bool{false, true} {
			groups := slices.Repeat([]kgroups.GroupOffsets{{Group: decoy, Commits: []kgroups.Commit{{Offset: 7}}}},
				count)
			var have, want bytes.Buffer
			WriteJSON(&have, "export-offsets", nil, ExportJSON(groups), []error{errors.New(decoy)}, oneLine)

			var whole ExportDocument
			if err := json.Unmarshal(have.Bytes(), &whole); err != nil || len(whole.Groups) != count {
				t.Fatalf("%v, want %d groups in\n%s", err, count, &have)
			}
			encoder := newEncoder(&want)
			if !oneLine {
				encoder.SetIndent("", "  ")
			}
			if err := encoder.Encode(whole); err != nil || have.String() != want.String() {
				t.Errorf("%v, have\n%s\nwant\n%s", err, &have, &want)
			}
		}
	}
}

// largestWrite notes how much is handed over at once, which is at least what was held.
type largestWrite int

func (l *largestWrite) Write(p []byte) (int, error) {
	*l = max(*l, largestWrite(len(p)))
	return len(p), nil
}

func TestOutputForManyGroupsIsNeverHeldWhole(t *testing.T) {
	const groups, mostAtOnce = 1000, 2000
	resets := slices.Repeat([]kgroups.GroupReset{{Partitions: make([]kgroups.PartitionReset, 1)}}, groups)
	for name, doc := range map[string]Document{
		"reset":    ResetJSON(resets, Change{}),
		"describe": DescribeJSON(kgroups.Snapshot{Groups: make([]kgroups.Group, groups)}, kgroups.DetailMembers),
		"diagnose": DiagnosisJSON(kgroups.Diagnosis{Findings: make([]kgroups.Finding, groups)},
			func(kgroups.Finding) Advice { return Advice{} }),
		"export": ExportJSON(make([]kgroups.GroupOffsets, groups)),
	} {
		var largest largestWrite
		var out bytes.Buffer
		WriteJSON(io.MultiWriter(&largest, &out), name, nil, doc, nil, false)
		if largest > mostAtOnce ||
			out.Len() < 10*mostAtOnce {
			t.Errorf("%s: %d of %d bytes were written at once", name, largest, out.Len())
		}
	}
}
