package kgroups

import (
	"encoding/base64"
	"slices"
)

// looksLikeStreams recognises a Kafka Streams application: by its assignor while
// it runs, and by what it stores with its commits once it has stopped.
func (g *Group) looksLikeStreams() bool {
	return g.traits().StateStores || g.Assignor == "stream" ||
		slices.ContainsFunc(g.Partitions, func(p Partition) bool { return isStreamsMetadata(p.Metadata) })
}

// isStreamsMetadata knows the Base64 of a version byte and a 64-bit time in milliseconds.
func isStreamsMetadata(metadata string) bool {
	raw, err := base64.StdEncoding.DecodeString(metadata)
	return err == nil && len(raw) >= 9 && (raw[0] == 1 || raw[0] == 2) && (raw[1] == 0 || raw[1] == 0xff)
}
