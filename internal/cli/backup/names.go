package backup

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
)

const (
	stampLayout     = "20060102T150405.000Z"
	maxLabelLength  = 60
	backupSuffix    = ".csv"
	backupIDBytes   = 4
	temporaryPrefix = ".kgroups-"
	temporarySuffix = ".tmp"
	temporaryBytes  = 8
)

func automaticName(label string, now time.Time) string {
	return now.UTC().Format(stampLayout) + "_" + sanitise(label) + "_" + randomHex(backupIDBytes) + backupSuffix
}

// createdAt returns the time in a name, if automaticName could have made it.
func createdAt(name string) (time.Time, bool) {
	name, isCSV := strings.CutSuffix(name, backupSuffix)
	parts := strings.Split(name, "_")
	if !isCSV || len(parts) != 3 || parts[1] != sanitise(parts[1]) || !isHex(parts[2], backupIDBytes) {
		return time.Time{}, false
	}
	t, err := time.Parse(stampLayout, parts[0])
	return t, err == nil
}

// sanitise keeps runs of ASCII letters and digits, joined by hyphens.
func sanitise(label string) string {
	words := strings.FieldsFunc(label, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	if len(words) == 0 {
		return "offsets"
	}
	label = strings.Join(words, "-")
	return strings.TrimSuffix(label[:min(len(label), maxLabelLength)], "-")
}

func temporaryName(final string) string {
	sum := sha256.Sum256([]byte(final))
	return temporaryPrefix + hex.EncodeToString(sum[:temporaryBytes]) + temporarySuffix
}

func isTemporaryName(name string) bool {
	name, hasPrefix := strings.CutPrefix(name, temporaryPrefix)
	name, hasSuffix := strings.CutSuffix(name, temporarySuffix)
	return hasPrefix && hasSuffix && isHex(name, temporaryBytes)
}

func randomHex(bytes int) string {
	id := make([]byte, bytes)
	_, _ = rand.Read(id) // documented never to fail
	return hex.EncodeToString(id)
}

func isHex(text string, bytes int) bool {
	return len(text) == 2*bytes && strings.Trim(text, "0123456789abcdef") == ""
}
