package suspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kgroups/kgroups/group"
)

const (
	// With fewer than smallestBaseline records before the commit, only a record that does not decode is a suspect.
	// With fewer than ampleBaseline, a difference that comes twice is taken for routine.
	smallestBaseline, ampleBaseline = 5, 20
	// Codecs come by the batch, so it takes many records to tell one that is used at times from a mix of several.
	codecBaseline = 2000
	// fewestOfFormat is how many records it takes to call their format the usual one.
	fewestOfFormat = 3
	// Resets may have skipped mostSkippedRuns stretches before the commit, or one in recordsPerSkippedRun records
	// while they are fewer than mixedFormatRuns.
	mostSkippedRuns, recordsPerSkippedRun = 2, 200
	// A topic with more schema ids than mostSchemaVersions mixes them, in whatever order they come.
	mostSchemaVersions = 3
	// A record is far larger if it has sizeFactor times the size of the largest other one, and smallestLarge bytes.
	sizeFactor, smallestLarge = 10, 4 << 10
	// A difference that comes so often is no accident, and skipping one of them cures nothing.
	recurring = 3
	// It takes more stretches of records that do not decode to believe that a topic mixes formats.
	mixedFormatRuns = 10
	// routineChance is how likely it must be that a routine difference has missed the baseline by luck.
	routineChance = 0.001
)

// difference is one way in which records differ from the baseline.
type difference struct {
	reason group.SuspectReason
	detail string
	// at holds the indexes of the records that differ so, in order.
	at []int
}

// check returns how a record differs, as a Suspect's Detail, or "".
type check struct {
	reason group.SuspectReason
	detail func(traits) string
}

// differences returns all that the baseline lacks, in the order of the reasons.
func differences(usual *baseline, ahead []traits) []difference {
	checks := []check{
		{group.SuspectUndecodable, checkFormat(usual, ahead, valuePart)},
		{group.SuspectUndecodable, checkFormat(usual, ahead, keyPart)},
	}
	if usual.records >= smallestBaseline {
		checks = append(checks,
			check{group.SuspectSchema, checkSchema(usual, valuePart)},
			check{group.SuspectSchema, checkSchema(usual, keyPart)},
			check{group.SuspectNull, usual.checkNull},
			check{group.SuspectSize, checkSize(usual, ahead)},
			check{group.SuspectCompression, usual.checkCodec},
			check{group.SuspectAborted, usual.checkAborted})
	}
	var found []difference
	for _, c := range checks {
		d := difference{reason: c.reason}
		for i, t := range ahead {
			if detail := c.detail(t); detail != "" {
				d.detail = cmp.Or(d.detail, detail)
				d.at = append(d.at, i)
			}
		}
		if len(d.at) > 0 {
			found = append(found, d)
		}
	}
	return found
}

func checkFormat(usual *baseline, ahead []traits, which int) func(traits) string {
	before, others := usual.parts[which], "those before it"
	if usual.records < fewestOfFormat {
		// A group that fails on its first records has handled none, so they are compared with each other.
		var around baseline
		for _, t := range ahead {
			around.add(t)
		}
		before, others = around.parts[which], "those around it"
	}
	name, want := partNames[which], before.usualFormat()
	// If the handled records do not decode either, this is the wrong registry, or they only look framed.
	trustsDecoder := want == framed || usual.records == 0 && before.counts[framed] > 0
	return func(t traits) string {
		switch p := t.parts[which]; {
		case p.format == rejected && trustsDecoder:
			return fmt.Sprintf("has a %s that does not decode with its schema id, %d", name, p.schemaID)
		case want == framed && (p.format == document || p.format == other):
			return fmt.Sprintf("has a %s without a schema id, unlike %s", name, others)
		case want == document && p.format != document && p.format != null:
			return fmt.Sprintf("has a %s that is no JSON document, unlike %s", name, others)
		}
		return ""
	}
}

func checkSchema(usual *baseline, which int) func(traits) string {
	before := &usual.parts[which]
	latest, sole := before.soleSchema()
	sole = sole && before.usualFormat() == framed
	return func(t traits) string {
		p := t.parts[which]
		if _, seen := before.schemas[p.schemaID]; !sole || seen || p.format != framed {
			return ""
		}
		return fmt.Sprintf("has schema id %d in its %s, where those before it have %d", p.schemaID, partNames[which],
			latest)
	}
}

// checkNull marks nothing where compaction has been at work, since that removes the tombstones that were handled.
func (b *baseline) checkNull(t traits) string {
	if t.parts[valuePart].format != null || b.parts[valuePart].counts[null] > 0 || b.compacted {
		return ""
	}
	return "has a null value, unlike those before it"
}

func checkSize(usual *baseline, ahead []traits) func(traits) string {
	// Sizes with a long tail have records in between, which raise the bar.
	largest := usual.largest
	for _, t := range ahead {
		if t.size < sizeFactor*usual.largest {
			largest = max(largest, t.size)
		}
	}
	return func(t traits) string {
		if t.size < max(sizeFactor*largest, smallestLarge) {
			return ""
		}
		return fmt.Sprintf("has %d bytes, where the largest before it has %d", t.size, usual.largest)
	}
}

// checkCodec never marks a batch without compression. Every client reads it, and producers send one whenever
// compressing does not pay.
func (b *baseline) checkCodec(t traits) string {
	mixed := len(b.codecs) > 1 || len(b.codecs) == 1 && b.uncompressed && b.records < codecBaseline
	if t.codec == 0 || b.codecs[t.codec] || mixed {
		return ""
	}
	before := "are not compressed"
	for codec := range b.codecs {
		before = "have " + codec.String()
	}
	return fmt.Sprintf("is the first in a %s batch, where those before it %s", t.codec, before)
}

func (b *baseline) checkAborted(t traits) string {
	if !t.aborted || b.aborted {
		return ""
	}
	return "belongs to an aborted transaction, unlike those before it"
}

// runs returns how many stretches the records form, and the length of the first.
func (d difference) runs() (count, first int) {
	for i, at := range d.at {
		if i == 0 || at != d.at[i-1]+1 {
			count++
		}
		if count == 1 {
			first++
		}
	}
	return count, first
}

// isRoutine reports whether the difference comes and goes so that a short baseline may have missed it by luck.
func (d difference) isRoutine(before, ahead int) bool {
	runs, _ := d.runs()
	mayBeLuck := math.Pow(float64(ahead)/float64(ahead+before), float64(runs)) > routineChance
	if d.reason == group.SuspectUndecodable {
		return runs >= mixedFormatRuns && mayBeLuck
	}
	return runs >= recurring && mayBeLuck || runs > 1 && before < ampleBaseline
}

// isSkippable reports whether the difference ends with its first run, or nearly.
func (d difference) isSkippable(ahead int) bool {
	_, length := d.runs()
	goesOn := len(d.at)-length >= recurring || length >= recurring && d.at[length-1] == ahead-1
	// An aborted transaction has an end, however many records it has.
	return d.reason == group.SuspectAborted || !goesOn && d.reason != group.SuspectCompression
}

// judge returns the first run of each difference that is not routine.
func judge(usual *baseline, ahead []traits) []group.Suspect {
	found := slices.DeleteFunc(differences(usual, ahead), func(d difference) bool {
		return d.isRoutine(usual.records, len(ahead))
	})
	// What differs for good, as after a new schema or codec, is how sound records look from now on.
	bad := make([]bool, len(ahead))
	for _, d := range found {
		isBad := d.reason == group.SuspectUndecodable || d.isSkippable(len(ahead))
		for _, i := range d.at {
			bad[i] = bad[i] || isBad
		}
	}
	var suspects []group.Suspect
	for _, d := range found {
		_, length := d.runs()
		first, last := d.at[0], d.at[length-1]
		s := group.Suspect{Offset: ahead[first].offset, Last: ahead[last].offset, Records: length,
			MoreAlike: len(d.at) - length, Reason: d.reason, Detail: d.detail, Skippable: d.isSkippable(len(ahead))}
		for i, t := range ahead[:first] {
			if !bad[i] && !t.aborted {
				s.GoodBefore++
			}
		}
		// A record with several reasons gets the first, unless a later one holds for more records.
		if !slices.ContainsFunc(suspects, func(o group.Suspect) bool {
			return o.Offset == s.Offset && o.Records+o.MoreAlike >= len(d.at)
		}) {
			suspects = append(suspects, s)
		}
	}
	slices.SortStableFunc(suspects, func(a, b group.Suspect) int { return cmp.Compare(a.Offset, b.Offset) })
	return suspects
}
