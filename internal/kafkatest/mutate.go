package kafkatest

import (
	"iter"
	"math/rand/v2"
	"slices"
)

// Mutations yields so many damaged copies of an input, the same ones in every run. With it a plain go test gives a
// fuzz target more than its seeds.
func Mutations(input []byte, count int) iter.Seq[[]byte] {
	const edges = "\x00\x01\x7f\x80\xff\n\"-09,:[]{}"
	return func(yield func([]byte) bool) {
		random := rand.New(rand.NewPCG(1, uint64(len(input))))
		for range count {
			b := slices.Clone(input)
			for edits := 1 + random.IntN(3); edits > 0 && len(b) > 0; edits-- {
				at := random.IntN(len(b))
				end := min(at+1+random.IntN(16), len(b))
				switch random.IntN(6) {
				case 0:
					b[at] ^= 1 << random.IntN(8)
				case 1:
					b[at] = edges[random.IntN(len(edges))]
				case 2:
					b = slices.Insert(b, at, edges[random.IntN(len(edges))])
				case 3:
					b = slices.Delete(b, at, end)
				case 4:
					b = slices.Insert(b, random.IntN(len(b)), slices.Clone(b[at:end])...)
				default:
					b = b[:at]
				}
			}
			if !yield(b) {
				return
			}
		}
	}
}
