package grouplog

import (
	"math"

	"github.com/kgroups/kgroups/group"
)

// transactions passes records on in the order in which they take effect, as the coordinator applies them.
type transactions struct {
	// apply gets each record, and the place at which it takes effect: its own, or that of its marker.
	apply func(r record, effective position)
	// open holds the commits that wait for each producer's marker.
	open map[int64][]record
	// lastWrite holds the log offset of each partition's last commit or deletion, while any transaction is open.
	lastWrite map[groupPartition]int64
	// aborted counts the commits that were dropped.
	aborted int
}

type groupPartition struct {
	group string
	group.TopicPartition
}

func newTransactions(apply func(record, position)) transactions {
	return transactions{apply: apply, open: map[int64][]record{}, lastWrite: map[groupPartition]int64{}}
}

func (t *transactions) add(r record) {
	switch e := r.event.(type) {
	case transactionEnded:
		t.end(e, r.position)
		return
	case OffsetCommitted:
		if e.Transactional {
			t.open[e.ProducerID] = append(t.open[e.ProducerID], r)
			return
		}
		t.noteWrite(r, e.TopicPartition)
	case offsetDeleted:
		t.noteWrite(r, e.TopicPartition)
	}
	t.apply(r, r.position)
}

func (t *transactions) noteWrite(r record, tp group.TopicPartition) {
	if len(t.open) > 0 {
		t.lastWrite[groupPartition{r.group, tp}] = r.offset
	}
}

func (t *transactions) end(marker transactionEnded, at position) {
	waiting, isOpen := t.open[marker.ProducerID]
	if !isOpen {
		return
	}
	delete(t.open, marker.ProducerID)
	if !marker.Committed {
		t.aborted += len(waiting)
		waiting = nil
	}
	for _, r := range waiting {
		// The record that is later in the log wins, whichever takes effect last.
		if tp := r.event.(OffsetCommitted).TopicPartition; r.offset < t.lastWrite[groupPartition{r.group, tp}] {
			r.event = commitOvertaken{tp}
		} else {
			t.noteWrite(r, tp)
		}
		t.apply(r, at)
	}
	if len(t.open) == 0 {
		clear(t.lastWrite)
	}
}

// waiting returns how many commits are in open transactions, and the log offset of the first, or else MaxInt64.
func (t *transactions) waiting() (count int, first int64) {
	first = math.MaxInt64
	for _, commits := range t.open {
		count += len(commits)
		first = min(first, commits[0].offset)
	}
	return count, first
}
