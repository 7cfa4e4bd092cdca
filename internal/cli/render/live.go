package render

import (
	"fmt"

	"github.com/kgroups/kgroups"
)

// This file has the pieces of other views that the live view lays out in its own way.

// FindingText is a finding as diagnose prints it.
type FindingText struct {
	kgroups.Finding
	Lines []string
}

// FindingTexts returns the findings that diagnose would print in full.
func FindingTexts(findings []kgroups.Finding, advise func(kgroups.Finding) Advice, style Style) (texts []FindingText) {
	for _, f := range withoutRepeats(findings) {
		texts = append(texts, FindingText{f.Finding, findingLines(f, advise(f.Finding), style)})
	}
	return texts
}

// AllEvents returns a line for each event of a curve, oldest first.
func (v Lag) AllEvents(c kgroups.LagCurve) (lines []string) {
	for _, e := range v.events(c) {
		lines = append(lines, EventLine(v.Style.Paint(e.colour, e.symbol), c.Clock(e.time), e.kind, e.text))
	}
	return lines
}

// EventLine is a line of AllEvents. It also suits an event that no chart has a symbol for.
func EventLine(symbol, clock, kind, text string) string {
	return fmt.Sprintf("%1s %s %s: %s", symbol, clock, kind, Escape(text))
}
