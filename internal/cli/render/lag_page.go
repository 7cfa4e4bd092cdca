package render

import (
	"bytes"
	_ "embed"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/words"
)

//go:embed lag_page.css
var pageStyle string

// PageOpening is how every page begins.
const PageOpening = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">` +
	`<meta name="generator" content="kgroups">`

// page builds a document of HTML. html/template is not used, since it would slow down the start of every command.
type page struct{ bytes.Buffer }

// markup writes a line. Only the format is markup: every argument that is no number becomes text.
func (p *page) markup(format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case int, float64:
		default:
			args[i] = html.EscapeString(Escape(fmt.Sprint(arg)))
		}
	}
	fmt.Fprintf(p, format+"\n", args...)
}

// Page returns one page of HTML that loads nothing and needs no script. today is a diagnosis of the curve's group, and
// todayErr says why there is none.
func (v Lag) Page(c kgroups.LagCurve, today kgroups.Diagnosis, todayErr error) []byte {
	var p page
	p.markup(PageOpening)
	p.markup(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`)
	p.markup(`<meta name="viewport" content="width=device-width, initial-scale=1">`)
	p.markup(`<title>Lag of %s</title>`, c.Group)
	p.WriteString("<style>\n" + pageStyle + "</style></head><body>\n")
	p.markup(`<h1>Lag of group %s</h1><p class="soft">%s</p><div class="story">`, c.Group, timeAxisOf(c))
	p.paragraphs(c.Story().Sentences)
	p.markup(`</div>`)

	events := v.events(c)
	in, out := rateMeasures(c)
	for _, m := range []measure{lagMeasure(c), ageMeasure(c)} {
		p.chart(c, m.title, events, m)
	}
	p.chart(c, "Offsets a second: in (dotted) and out", events, in, out)
	p.heatMap(c)
	p.events(c, events)
	p.today(today, todayErr)
	p.markup(`<h2>What this rests on</h2>`)
	v.TimeLag = true
	p.paragraphs(slices.Concat(GapNotes(c), v.notes(c)))
	p.markup(`<p class="soft">Made by kgroups from the commits in the coordinator's log.</p></body></html>`)
	return p.Bytes()
}

func (p *page) paragraphs(sentences []string) {
	for _, sentence := range sentences {
		p.markup(`<p>%s</p>`, sentence)
	}
}

func (p *page) beginTable(titles ...string) {
	p.markup(`<table><thead><tr>`)
	for _, title := range titles {
		p.markup(`<th>%s</th>`, title)
	}
	p.markup(`</tr></thead><tbody>`)
}

func (p *page) endTable() { p.markup(`</tbody></table>`) }

func (p *page) events(c kgroups.LagCurve, events []chartEvent) {
	p.markup(`<h2>Events</h2>`)
	if len(events) == 0 {
		p.markup(`<p>None was found.</p>`)
		return
	}
	p.beginTable("Time", "Event", "What happened")
	for _, e := range events {
		p.markup(`<tr><td class="tight">%s</td><td class="tight"><b>%s</b> %s</td><td>%s</td></tr>`,
			c.Clock(e.time), e.symbol, e.kind, e.text)
	}
	p.endTable()
}

func (p *page) today(d kgroups.Diagnosis, err error) {
	p.markup(`<h2>Findings when this page was made</h2>`)
	if err != nil {
		p.markup(`<p>The group could not be checked in full: %s.</p>`, err)
	} else if len(d.Findings) == 0 {
		p.markup(`<p>No problem found.</p>`)
	}
	for _, f := range withoutRepeats(d.Findings) {
		class := "soft"
		if f.Kind.Problem() {
			class = "alarm"
		}
		p.markup(`<p><b class="%s">%s</b> %s.</p>`, class, f.title, f.Evidence)
	}
	if len(d.Groups) == 0 || d.Groups[0].Err != nil {
		return
	}
	g := d.Groups[0]
	p.markup(`<h2>Members when this page was made</h2><p>The group is %s, with %s.</p>`,
		g.State, words.Plural(len(g.Members), "member"))
	if len(g.Members) == 0 {
		return
	}
	p.beginTable("Member", "Client", "Host", "Partitions")
	for _, m := range g.Members {
		p.markup(`<tr><td>%s</td><td>%s</td><td>%s</td><td>%s</td></tr>`,
			m.Label(), orMissing(m.ClientID), orMissing(m.Host), strings.ReplaceAll(Partitions(m.Assignment), ";", " "))
	}
	p.endTable()
}
