package render

import (
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// allOwners joins a partition's Owner, which may be nil, and its OtherOwners.
func allOwners(first *kgroups.Member, others []*kgroups.Member) []*kgroups.Member {
	if first == nil {
		return nil
	}
	return append([]*kgroups.Member{first}, others...)
}

// withOwners adds a partition's owners to members, unless they are there.
func withOwners(members words.Members, first *kgroups.Member, others []*kgroups.Member) words.Members {
	for _, m := range allOwners(first, others) {
		if !slices.ContainsFunc(members, func(known kgroups.Member) bool { return known.ID == m.ID }) {
			members = append(members, *m)
		}
	}
	return members
}

// nameOf returns the name that people know a member by. A pipe gets the id that commands take.
func (s Style) nameOf(m kgroups.Member, among words.Members) string {
	if s.Width == 0 {
		return m.Name()
	}
	return among.Name(m)
}

// ownerIDs returns the member ids of all who read a partition. It is never nil, which JSON would show as null.
func ownerIDs(owners []*kgroups.Member, share *kgroups.SharePartition) []string {
	if share != nil {
		return append([]string{}, share.Owners...)
	}
	return each.Map(owners, func(m *kgroups.Member) string { return m.ID })
}

// ownersWithHosts is a partition's last cell in a watch.
func ownersWithHosts(p kgroups.Partition) string {
	if p.Share != nil && len(p.Share.Owners) > 0 {
		return words.Plural(len(p.Share.Owners), "member")
	}
	owners := each.Map(allOwners(p.Owner, p.OtherOwners), func(m *kgroups.Member) string {
		return strings.TrimSpace(m.Name() + " " + m.Host)
	})
	if len(owners) > 1 {
		return words.Plural(len(owners), "owner") + ": " + strings.Join(owners, ", ")
	}
	return orMissing(strings.Join(owners, ""))
}
