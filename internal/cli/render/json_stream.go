package render

import (
	"bytes"
	"fmt"
	"io"
)

// streamed is a document's one array that can be large. Its field stays nil, and WriteJSON fills
// the items in one at a time. The encoder would hold all of them several times over.
type streamed[T any] struct {
	field  string
	count  int
	itemAt func(int) T
}

func stream[From, T any](field string, items []From, convert func(From) T) streamed[T] {
	return streamed[T]{field, len(items), func(i int) T { return convert(items[i]) }}
}

// fillIn copies the encoded document to w, with the items. Only w can fail, and it keeps its error.
func (s *streamed[T]) fillIn(w io.Writer, outline *bytes.Buffer, indent string) {
	// No name can look like the key, since its quotes are escaped.
	key, beforeItem, beforeClosing := `"`+s.field+`":`, "", ""
	if indent != "" {
		key, beforeItem, beforeClosing = key+" ", "\n"+indent+indent, "\n"+indent
	}
	head, tail, _ := bytes.Cut(outline.Bytes(), []byte(key+"null"))
	fmt.Fprintf(w, "%s%s[", head, key)
	var item bytes.Buffer
	encoder := newEncoder(&item)
	encoder.SetIndent(indent+indent, indent)
	for i := range s.count {
		after := ","
		if i == s.count-1 {
			after = beforeClosing
		}
		item.Reset()
		_ = encoder.Encode(s.itemAt(i))
		fmt.Fprintf(w, "%s%s%s", beforeItem, bytes.TrimSpace(item.Bytes()), after)
	}
	fmt.Fprintf(w, "]%s", tail)
}
