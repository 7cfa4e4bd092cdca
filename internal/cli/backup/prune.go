package backup

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	keepFor          = 30 * 24 * time.Hour
	keepNewest       = 100
	keepTemporaryFor = 24 * time.Hour
)

// prune applies the rule that CreateIn states. Errors are ignored: the backup
// is safe by now, and another process may be deleting the same files.
func prune(dir string, now time.Time) {
	entries, _ := os.ReadDir(dir)
	newer := 0
	for _, entry := range slices.Backward(entries) { // names sort by time
		if !entry.Type().IsRegular() {
			continue
		}
		expired := false
		if created, ours := createdAt(entry.Name()); ours {
			expired = newer >= keepNewest && now.Sub(created) > keepFor
			newer++
		} else if isTemporaryName(entry.Name()) {
			info, err := entry.Info()
			expired = err == nil && now.Sub(info.ModTime()) > keepTemporaryFor
		}
		if expired {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
