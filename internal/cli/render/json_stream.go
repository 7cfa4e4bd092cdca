package render

import (
	"bytes"
	"io"
)

// streamedGroups is the groups of a document that can be large. It is encoded without them, and WriteJSON
// fills them in one at a time. The encoder would hold all of them several times over.
type streamedGroups[T any] struct {
	Groups []T `json:"groups"`

	count   int
	groupAt func(int) T
}

func streamGroups[From, T any](groups []From, convert func(From) T) streamedGroups[T] {
	return streamedGroups[T]{Groups: []T{}, count: len(groups), groupAt: func(i int) T { return convert(groups[i]) }}
}

// fillIn copies the encoded document to w, with the groups. Only w can fail, and it keeps its error.
func (s *streamedGroups[T]) fillIn(w io.Writer, outline *bytes.Buffer, indent string) {
	var group bytes.Buffer
	encoder := newEncoder(&group)
	encoder.SetIndent(indent+indent, indent)
	// No name can look like the opening, since its quotes are escaped.
	opening, beforeGroup, beforeClosing := `"groups":[`, "", ""
	if indent != "" {
		opening, beforeGroup, beforeClosing = `"groups": [`, "\n"+indent+indent, "\n"+indent
	}
	_, _ = w.Write(outline.Next(bytes.Index(outline.Bytes(), []byte(opening)) + len(opening)))
	for i := range s.count {
		after := ","
		if i == s.count-1 {
			after = beforeClosing
		}
		group.WriteString(beforeGroup)
		_ = encoder.Encode(s.groupAt(i))
		group.Truncate(group.Len() - len("\n"))
		group.WriteString(after)
		_, _ = group.WriteTo(w)
	}
	_, _ = outline.WriteTo(w)
}
