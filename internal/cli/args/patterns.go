package args

import (
	"regexp"
	"regexp/syntax"
)

// maxPatternSize bounds the patterns of one flag together. It has room for the longest argument that Linux passes.
const maxPatternSize = 200_000

// Patterns compiles each value as a regular expression.
func (l Line) Patterns(f *Flag) (patterns []*regexp.Regexp, err error) {
	var size int64
	for _, value := range l.values[f] {
		parsed, err := syntax.Parse(value, syntax.Perl)
		if err != nil {
			return nil, Usage("%s: %v", f, err)
		}
		// Matching keeps a copy of all captures for each instruction, so each capture adds 2%.
		size += instructions(parsed) * int64(50+parsed.MaxCap()) / 50
		if size > maxPatternSize {
			return nil, Usage("%s is too large: its compiled size is over the limit of 200,000", f).
				WithHint("Write * or + in place of a count such as {1000}, and (?:...) in place of (...).")
		}
		pattern, err := regexp.Compile(value)
		if err != nil {
			return nil, Usage("%s: %v", f, err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// instructions estimates the length of a pattern's program, since compiling a long one is costly in itself.
func instructions(re *syntax.Regexp) int64 {
	var inner int64
	for _, sub := range re.Sub {
		inner += instructions(sub)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return int64(len(re.Rune))
	case syntax.OpConcat:
		return inner
	case syntax.OpAlternate:
		return inner + int64(len(re.Sub)) - 1
	case syntax.OpCapture:
		return inner + 2
	case syntax.OpRepeat:
		optional := max(re.Max-re.Min, 1)
		return inner*int64(max(re.Min, re.Max, 1)) + int64(optional)
	default:
		return inner + 1
	}
}
