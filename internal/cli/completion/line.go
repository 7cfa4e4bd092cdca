package completion

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// typedLine is a command line that ends at the cursor, with its quoting removed.
type typedLine struct {
	// words are finished, and last is the one under the cursor.
	words []string
	last  string
	// quote is the quote that is still open, or 0.
	quote rune
}

// splitLine reads an unfinished line much as a shell would. It expands
// variables and ~/, and runs nothing.
func splitLine(text string, escape rune, getenv func(string) string) typedLine {
	shellVariable := regexp.MustCompile(`^\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})`)
	var line typedLine
	inWord := false
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		next, nextSize := utf8.DecodeRuneInString(text[size:])
		escapes := r == escape && (line.quote == 0 ||
			line.quote == '"' && (next == escape || nextSize == 0 || strings.ContainsRune("$`\"\n", next)))
		variable := shellVariable.FindStringSubmatch(text)
		switch {
		case escapes && next == '\n':
			text = text[size+nextSize:]
			continue
		case line.quote == 0 && strings.ContainsRune(" \t\n", r):
			if inWord {
				line.words = append(line.words, line.last)
			}
			line.last, inWord, text = "", false, text[size:]
			continue
		case escapes:
			line.last += text[size : size+nextSize]
			size += nextSize
		case line.quote == 0 && (r == '\'' || r == '"'):
			line.quote = r
		case line.quote != 0 && r == line.quote:
			line.quote = 0
		case line.quote != '\'' && variable != nil:
			line.last += getenv(variable[1] + variable[2])
			size = len(variable[0])
		case !inWord && r == '~' && next == '/':
			line.last = getenv("HOME")
		default:
			line.last += text[:size]
		}
		inWord, text = true, text[size:]
	}
	return line
}

var (
	inSingleQuotes = strings.NewReplacer(`'`, `'\''`)
	// Within double quotes, nothing keeps ! from the history.
	inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`", "!", `"\!"`)
)

// quoteForReadline makes text inert for bash, where it follows the given open quote.
func quoteForReadline(text string, quote rune) string {
	switch quote {
	case '\'':
		text = inSingleQuotes.Replace(text)
	case '"':
		text = inDoubleQuotes.Replace(text)
	default:
		var escaped strings.Builder
		for _, r := range text {
			if r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) &&
				!strings.ContainsRune("-_.,/+%", r) {
				escaped.WriteByte('\\')
			}
			escaped.WriteRune(r)
		}
		return escaped.String()
	}
	// Readline takes a quote at either end for the one that opens or closes the word.
	q := string(quote)
	if strings.HasSuffix(text, q) {
		text += q
	}
	if strings.HasPrefix(text, q) {
		text = q + text
	}
	return text
}
