package offsetcsv

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// formulaSigns start a formula; the full-width ones do in East Asian locales.
const formulaSigns = "=+-@＝＋－＠"

// looksLikeFormula looks past white space, which a spreadsheet may trim, and
// past apostrophes, so that guard can be undone for a name that starts with one.
func looksLikeFormula(name string) bool {
	name = strings.TrimLeftFunc(name, func(r rune) bool { return r == '\'' || unicode.IsSpace(r) })
	first, _ := utf8.DecodeRuneInString(name)
	return strings.ContainsRune(formulaSigns, first)
}

// guard keeps a spreadsheet from running a name.
func guard(name string) string {
	if looksLikeFormula(name) {
		return "'" + name
	}
	return name
}

func unguard(cell string) string {
	if name, found := strings.CutPrefix(cell, "'"); found && looksLikeFormula(name) {
		return name
	}
	return cell
}

// hidesFormula reports whether a spreadsheet that splits at semicolons would
// find a formula inside the name.
func hidesFormula(name string) bool {
	for part := range strings.SplitSeq(name, ";") {
		if looksLikeFormula(part) {
			return true
		}
	}
	return false
}
