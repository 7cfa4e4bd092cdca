package offsetcsv

import (
	"slices"
	"strings"
	"testing"
)

func TestDoubtfulFilesAreRefused(t *testing.T) {
	const (
		twoOffsets = "may both be the offset"
		twoGroups  = "which may be different groups"
		comment    = "a CSV has no comments"
	)
	for _, c := range []struct{ text, group, want string }{
		{"group,topic,partition,current offset,target offset\nc-1,t,0,10,3", "",
			`line 2: columns "current offset" and "target offset" ` + twoOffsets},
		{"topic,partition,committed offset,Soll\nt,0,10,10\nt,1,10,\"1,200\"", "c-1", "line 3: columns"},
		{"topic,partition,offset,rewind to\nt,0,10,3", "c-1", twoOffsets},
		{"topic,partition,offset,offset after\nt,0,10,3", "c-1", twoOffsets},
		{"topic,partition,new offset,corrected\nt,0,10,3", "c-1", twoOffsets},
		{"service,topic,partition,offset\nc-1,t,0,1\nc-2,t,1,2", "c-1",
			`line 3: column "service" has "c-1" and "c-2", ` + twoGroups},
		{"service,topic,partition,offset\nc-1,t,0,1\nc-2,t,0,2", "other", twoGroups},
		{"topic,partition,offset,app\nt,0,1,c-2\nt,1,1,c-3\nt,2,1,C-1", "c-1", twoGroups},
		{"#c-2,t,1,5", "", "line 1: the row starts with #"},
		{"c-1,t,0,5\n # c-2,t,1,5", "", "line 2: the row starts with #"},
		{"note,group,topic,partition,offset\n#why,c-1,t,1,5", "c-1", comment},
		{"note,topic,partition,offset\n#why,t,1,5", "c-1", comment},
		{"t,0,5\n#t,1,5", "c-1", comment},
		{"t,0,5\n# the second half\nt,1,5", "c-1", comment},
	} {
		_, err := Read(strings.NewReader(c.text), strings.Fields(c.group)...)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestHarmlessColumnsAndHashesAreRead(t *testing.T) {
	for _, c := range []struct{ text, group string }{
		{"GROUP,TOPIC,PARTITION,CURRENT-OFFSET,LOG-END-OFFSET,LAG,CONSUMER-ID,HOST,CLIENT-ID\ng,t,0,3,9,6,-,-,7", ""},
		{"topic,partition,current offset,target offset,owner\nt,0,3,3,me", "g"},
		{"topic,partition,old offset,new offset,ticket\nt,0,10,3,4711", "g"},
		{"topic,partition,offset,ticket\nt,0,3,4711\nt,0,3,OPS-1", "g"},
		{"service,topic,partition,offset\ng,t,0,3\ng,t,0,3", "g"},
		{"row,topic,partition,offset\n1,t,0,3\n2,t,0,3", "g"},
		{"Notes,topic,partition,offset\nwhy,t,0,3\nagain,t,0,3", "g"},
		{"service,group,topic,partition,offset\na,g,t,0,3\nb,g,t,0,3", "g"},
		{`"#g",t,0,3`, ""},
		{"#g,t,0,3", "#g"},
		{"#g,t,1,5\ng,t,0,3", "g"},
	} {
		got, err := readContent(strings.NewReader(c.text), strings.Fields(c.group)...)
		if err != nil || len(got.Rows) != 1 || got.Rows[0].Offset != 3 {
			t.Errorf("%q: got %v, %v; want one row with offset 3", c.text, got.Rows, err)
		}
	}
}

func TestLookAlikes(t *testing.T) {
	const header = "group,topic,partition,offset\n"
	suspect := func(group string, line int) []LookAlike {
		return []LookAlike{{Group: group, Line: line, Of: "c-1", LeftOut: true, Suspect: true}}
	}
	exported := []LookAlike{{Group: "C-1", Line: 2, Of: "c-1", LeftOut: true}}
	for _, c := range []struct {
		text, groups string
		want         []LookAlike
	}{
		{"c-1,t,0,1\nC-1,t,1,1", "c-1", suspect("C-1", 2)},
		{"c-1\u00a0,t,1,1\nc-1,t,0,1", "c-1", suspect("c-1\u00a0", 1)},
		{"c-1,t,0,1\n\u200bc\u20131,t,1,1", "c-1", suspect("\u200bc\u20131", 2)},
		{"c-1,t,0,1\n\"c-1 \",t,1,1", "c-1", suspect("c-1 ", 2)},
		{header + "C-1,u,0,1", "c-1", suspect("C-1", 2)},
		{"c-1,t,0,1\nC-1,t,0,2\nC-1,t,1,2\nC-1,t,1,3", "c-1", exported},
		{"c-1,t,0,1\nC-1,u,0,2", "c-1", exported},
		{"c-1,t,0,1\nC-1,t,1,1", "c-1 C-1", nil},
		{"c-1,t,0,1\nc-2,t,1,1\nC-2,t,2,1", "c-1", nil},
		{"c-1,t,0,1\nC-1,t,1,1", "",
			[]LookAlike{{Group: "c-1", Line: 1, Of: "C-1"}, {Group: "C-1", Line: 2, Of: "c-1"}}},
	} {
		file, err := Read(strings.NewReader(c.text), strings.Fields(c.groups)...)
		if err != nil || !slices.Equal(file.LookAlikes, c.want) {
			t.Errorf("%q: got %#v, %v; want %#v", c.text, file.LookAlikes, err, c.want)
		}
	}
}
