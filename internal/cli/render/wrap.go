package render

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Size is a terminal's window. The zero value is a pipe, which has no bounds.
type Size struct{ Width, Height int }

const commandIndent = "    "

// Text is where a view writes. On a terminal it breaks each line at words, and tables give way to its width.
// A pipe gets what is written as it is.
type Text struct {
	Style
	w io.Writer
	// line is what has been written of the current line, whose later rows begin at the column hang.
	line []byte
	hang int
}

// Text returns a text in the style. What is written to it must end with a line break.
func (s Style) Text(w io.Writer) *Text { return &Text{Style: s, w: w} }

// Write implements io.Writer.
func (t *Text) Write(p []byte) (int, error) {
	if t.Width == 0 {
		return t.w.Write(p)
	}
	for piece := range bytes.Lines(p) {
		t.line = append(t.line, piece...)
		if line, ended := bytes.CutSuffix(t.line, []byte("\n")); ended {
			indent := len(line) - len(bytes.TrimLeft(line, " "))
			writeLines(t.w, breakLine(string(line), t.Width, max(t.hang, indent)))
			t.line, t.hang = t.line[:0], 0
		}
	}
	return len(p), nil
}

// Lead begins a line with a label. If the line is broken, it goes on under the end of the label.
func (t *Text) Lead(label string) {
	fmt.Fprint(t, label)
	t.hang = widthOf(label)
}

// Unbroken writes a line that is there to be pasted, and so is left to the terminal to wrap.
func (t *Text) Unbroken(line string) { fmt.Fprintln(t.w, line) }

// paragraph writes text that comes with the line breaks for a pipe.
func (t *Text) paragraph(colour, text string) {
	if t.Width > 0 {
		indent := text[:len(text)-len(strings.TrimLeft(text, " "))]
		t.Lead(indent)
		text = strings.Join(strings.Fields(text), " ")
	}
	fmt.Fprintln(t, t.Paint(colour, text))
}

// Suggestion returns what a command is for, and the command. That gets a line of its own if the two do not fit on one.
func (s Style) Suggestion(purpose, command string) []string {
	if line := Escape(purpose + ": " + command); s.Width == 0 || widthOf(line) <= s.Width {
		return []string{line}
	}
	return append(s.Wrap("", purpose+":"), commandIndent+Escape(command))
}

// Wrap escapes text, and breaks it to the terminal's width. Every line begins with indent.
func (s Style) Wrap(indent, text string) []string {
	return breakLine(indent+Escape(text), s.Width, len(indent))
}

// heightOf counts the rows that lines take. A command is left to the terminal to wrap, so that it can be pasted.
func (s Style) heightOf(lines []string) (rows int) {
	for _, line := range lines {
		rows++
		if s.Width > 0 && strings.HasPrefix(line, commandIndent) {
			rows += (runewidth.StringWidth(line) - 1) / s.Width
		}
	}
	return rows
}

// breakLine returns rows of at most width, unless that is zero. All but the first are indented by hang.
func breakLine(line string, width, hang int) (rows []string) {
	if hang > width/2 {
		hang = min(len(commandIndent), width/4)
	}
	for width > 0 {
		end := endOfRow(line, width, hang)
		rest := strings.TrimLeft(line[end:], " ")
		if widthOf(rest) == 0 {
			return append(rows, line[:end]+rest)
		}
		indent := hang
		if word := firstWord(rest); staysWhole(word, width, hang) {
			indent = min(hang, width-widthOf(word))
		}
		rows, line = append(rows, strings.TrimRight(line[:end], " ")), strings.Repeat(" ", indent)+rest
	}
	return []string{line}
}

// endOfRow returns where to break a line: between words, and within one only if that is wider than a row.
func endOfRow(line string, width, hang int) int {
	end := bytesThatFit(line, width)
	indent := len(line) - len(strings.TrimLeft(line, " "))
	if end <= indent && end < len(line) { // Not even one character fits.
		_, size := utf8.DecodeRuneInString(line[end:])
		return end + size
	}
	if end == len(line) || line[end] == ' ' {
		return end
	}
	start := strings.LastIndexByte(line[:end], ' ') + 1
	if start > indent && staysWhole(firstWord(line[start:]), width, hang) {
		return start
	}
	if separator := strings.LastIndexAny(line[start:end], listSeparators+"/"); separator >= 0 {
		return start + separator + 1
	}
	return end
}

// A list is broken between its items, since half of a number would pass for another.
const listSeparators = ",;"

// staysWhole is also true of a name that fits a row only with less of an indent.
func staysWhole(word string, width, hang int) bool {
	isList := strings.ContainsAny(strings.TrimRight(word, listSeparators), listSeparators)
	return widthOf(word) <= width-hang || widthOf(word) <= width && !isList
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

// bytesThatFit returns how much of a line takes up at most width columns.
func bytesThatFit(line string, width int) (n int) {
	for n < len(line) {
		size, columns := firstCell(line[n:])
		if width -= columns; width < 0 {
			break
		}
		n += size
	}
	return n
}

// widthOf returns how many columns a text takes.
func widthOf(text string) (width int) {
	for text != "" {
		size, columns := firstCell(text)
		text, width = text[size:], width+columns
	}
	return width
}

// firstCell measures a character, or a colour's escape sequence. Names are escaped, and so hold none.
func firstCell(text string) (size, columns int) {
	if strings.HasPrefix(text, "\x1b[") {
		return max(strings.IndexByte(text, 'm')+1, 1), 0
	}
	r, size := utf8.DecodeRuneInString(text)
	return size, runewidth.RuneWidth(r)
}
