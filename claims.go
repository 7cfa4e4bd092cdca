package kgroups

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// claims is what the members of a Stable classic group said when they last joined. franz-go's
// cooperative balancer keeps its partitions and positions if a refused commit or join is how
// it learns of its removal, and shows it by rejoining with them.
type claims struct {
	// possible is set if a member is cooperative and not known to be Java, which lets go when removed.
	possible bool
	// made is set if such a member brought partitions along.
	made bool
}

func parseClaims(d kmsg.DescribeGroupsResponseGroup) (c claims) {
	if !strings.Contains(d.Protocol, "cooperative") {
		return c
	}
	for _, m := range d.Members {
		if !strings.HasPrefix(text(m.InstanceID), holderPrefix) {
			its := claimsOf(m.ProtocolMetadata)
			c = claims{c.possible || its.possible, c.made || its.made}
		}
	}
	return c
}

func claimsOf(metadata []byte) claims {
	var subscription kmsg.ConsumerMemberMetadata
	if err := subscription.ReadFrom(metadata); err == nil && isJavas(subscription.UserData) {
		return claims{}
	}
	owns := func(t kmsg.ConsumerMemberMetadataOwnedPartition) bool { return len(t.Partitions) > 0 }
	return claims{possible: true, made: slices.ContainsFunc(subscription.OwnedPartitions, owns)}
}

// isJavas knows Java's user data: a generation alone, which is never zero. Other
// clients send their assignment, which is four zero bytes at its shortest.
func isJavas(userData []byte) bool { return len(userData) == 4 && [4]byte(userData) != [4]byte{} }
