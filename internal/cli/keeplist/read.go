// Package keeplist reads the list of live instances that --not-in takes.
package keeplist

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kgroups/kgroups"
)

// MaxBytes is the size of the largest list, as UTF-8.
const MaxBytes = 16 << 20

// pattern compiles on first use, so that other commands do not start slower.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	// name is what Kafka's own client allows in an instance id.
	name         = pattern(`^[a-zA-Z0-9._-]+$`)
	dottedNumber = pattern(`^[0-9]+\.[0-9.]*$`)
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n")

	// mistakes are the lines that are refused by name, the most telling first.
	mistakes = []struct {
		line func() *regexp.Regexp
		is   string
	}{
		{pattern(`^No resources found`), "kubectl saying that no pod matches"},
		{pattern(`^((?i:error|warning)[ :]|[EW]\d{4} |Unable to |The connection to )`),
			"a message from the command that makes the list"},
		{pattern(`^(NAMESPACE|NAME)\s|^\S+\s+\d+/\d+\s`), "part of a table; give kubectl -o name"},
		{pattern(`^(\{|\[\s*($|["{\]])|apiVersion:)`), "JSON or YAML; give kubectl -o name"},
		{pattern(`[\s,;]`), `more than one word; write one name or address a line, which in a jsonpath takes {"\n"}`},
		{pattern(`^[0-9a-fA-F.:]+/\d+$`), "a range; list each address"},
		{pattern(`^[a-z.0-9]+/.`), "not a pod"},
	}
)

// Read returns the names and addresses of a list. whole is false if its last line has no line break.
// It refuses all of a list with one line that it does not understand, since that line may stand for a live member.
func Read(r io.Reader) (list kgroups.Roster, whole bool, err error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	text := lineEnds.Replace(strings.TrimSuffix(string(data), "\x1a")) // Windows' copy command appends Ctrl-Z
	switch {
	case err != nil:
		return list, false, err
	case len(data) > MaxBytes:
		return list, false, fmt.Errorf("the list is larger than %d MiB", MaxBytes>>20)
	case strings.Contains(text, "\x00"):
		return list, false, errors.New("the list is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
	}
	number := 0
	entries := map[string]string{"": ""} // a line that is repeated costs no memory
	for line := range strings.Lines(text) {
		number++
		word := bare(line)
		entry, seen := entries[word]
		if !seen {
			entry, err = add(&list, word)
			if err != nil {
				return kgroups.Roster{}, false, fmt.Errorf("line %d: %w", number, err)
			}
			entries[word] = entry
		}
		if !strings.HasSuffix(line, "\n") {
			list.Unfinished = entry
			return list, false, nil
		}
	}
	return list, true, nil
}

// bare returns a line without its padding, comment and quotes.
func bare(line string) string {
	// Lists that were joined with cat have a byte-order mark each.
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	if before, _, commented := strings.Cut(line, "#"); commented &&
		(before == "" || before != strings.TrimSpace(before)) {
		line = strings.TrimSpace(before)
	}
	line = strings.TrimRight(line, ",;") // a spreadsheet's empty columns
	if len(line) >= 2 && line[0] == '"' && line[len(line)-1] == '"' {
		line = line[1 : len(line)-1]
	}
	return line
}

// add returns the name or address that it has added, if any.
func add(list *kgroups.Roster, line string) (entry string, err error) {
	if line == "<none>" { // kubectl's word for the address of a pod that has none yet
		return "", nil
	}
	if addr, ok := parseAddress(line); ok {
		list.Addresses = append(list.Addresses, addr)
		return addr.String(), nil
	}
	entry = strings.TrimPrefix(strings.TrimPrefix(line, "pods/"), "pod/")
	if name().MatchString(entry) && !dottedNumber().MatchString(line) {
		list.Names = append(list.Names, entry)
		return entry, nil
	}
	for _, mistake := range mistakes {
		if mistake.line().MatchString(line) {
			return "", fmt.Errorf("%s is %s", excerpt(line), mistake.is)
		}
	}
	return "", fmt.Errorf("%s is neither an address nor a name of ASCII letters, digits, '.', '_' and '-'",
		excerpt(line))
}

// parseAddress also takes an address as Kafka prints it, or with a port.
func parseAddress(word string) (netip.Addr, bool) {
	word = strings.TrimPrefix(word, "/")
	if withPort, err := netip.ParseAddrPort(word); err == nil {
		return withPort.Addr(), true
	}
	addr, err := netip.ParseAddr(strings.Trim(word, "[]"))
	return addr, err == nil && !strings.ContainsAny(word, " \t,;") // a zone may hold anything
}

// excerpt shows little of a line, which in a file named by mistake may hold a password after its key.
func excerpt(line string) string {
	if key, _, isSetting := strings.Cut(line, "="); isSetting {
		line = key + "=..."
	}
	const most = 60
	if len(line) > most {
		line = line[:most] + "..."
	}
	return fmt.Sprintf("%+q", line)
}
