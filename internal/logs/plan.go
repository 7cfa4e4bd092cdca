package logs

import (
	"cmp"
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// Kafka sends the first partition of a request a whole batch, however little it asks for: that
// one leads, and wastes nothing. The others ride along: each gets all the bytes that it asks
// for, or none if its batch is larger. Riders spare requests, but must guess.
const (
	// A round is the requests that go to a broker together.
	bytesPerRound    = 8 << 20
	requestsPerRound = 128
	// leadersFirst is how many requests a round has before any takes riders.
	leadersFirst = 16
	// unseenBatch is what a leader is expected to bring from a topic that has sent nothing yet.
	unseenBatch = bytesPerRound / (leadersFirst + 1)
	// A rider asks for smallestGuess of such a topic. With more than largestGuess it rather leads.
	smallestGuess, largestGuess = 256, 128 << 10
	// firstCredit is what riders may waste on a broker beyond the size of the batches that were needed.
	firstCredit     = 256 << 10
	lastFetchByName = 12
)

// probe is one partition's part in a request.
type probe struct {
	group.TopicPartition
	partition *partition
	scout     *cursor
	offset    int64
	bytes     int64
	// guessed is set if bytes is a rider's guess at the size of one batch.
	guessed bool
}

// round is the probes of some requests, and the bytes that they are expected to bring.
type round struct {
	requests [][]probe
	bytes    int64
}

// plan fills a round from tidy partitions.
func (f *fetcher) plan(partitions []*partition) (r round) {
	credit, turn := f.credit, 0
	for _, p := range partitions {
		seen := cmp.Or(p.sizes, f.sizes[p.Topic])
		for _, c := range p.scouts() {
			next := probe{TopicPartition: p.TopicPartition, partition: p, scout: c, offset: c.at, bytes: min(c.appetite(), f.room)}
			guess := max(cmp.Or(seen.mean()*5/4, smallestGuess), 2*c.tooFew)
			rider := next
			if rider.bytes < guess {
				rider.bytes, rider.guessed = guess, true
			}
			if len(r.requests) >= min(leadersFirst, f.depth) && c.misses < 3 && (!rider.guessed || guess <= min(credit, largestGuess)) {
				// A request can name a partition only once.
				if host := &r.requests[turn%len(r.requests)]; (*host)[len(*host)-1].partition != p {
					if r.bytes+rider.bytes > f.room {
						return r
					}
					if rider.guessed {
						credit -= guess
					}
					*host, r.bytes, turn = append(*host, rider), r.bytes+rider.bytes, turn+1
					continue
				}
			}
			expected := max(next.bytes, cmp.Or(seen.largest, unseenBatch))
			if len(r.requests) == f.depth || len(r.requests) > 0 && r.bytes+expected > f.room {
				return r
			}
			r.requests, r.bytes = append(r.requests, []probe{next}), r.bytes+expected
		}
	}
	return r
}

func (f *fetcher) request(probes []probe) kmsg.Request {
	req := kmsg.NewPtrFetchRequest()
	req.ReplicaID, req.SessionEpoch, req.IsolationLevel, req.MaxBytes = -1, -1, f.mode.isolation(), math.MaxInt32
	for topic, run := range wire.ByTopic(probes, func(p *probe) string { return p.Topic }) {
		req.Topics = append(req.Topics, kmsg.FetchRequestTopic{Topic: topic,
			Partitions: each.Map(run, func(pr probe) kmsg.FetchRequestTopicPartition {
				p := kmsg.NewFetchRequestTopicPartition()
				p.Partition, p.FetchOffset, p.PartitionMaxBytes = pr.Partition, pr.offset, int32(max(pr.bytes, 1))
				return p
			})})
	}
	return wire.Capped(req, lastFetchByName)
}
