// Package diagnosis asks kgroups about groups whose health is known, and scores the answers.
// The groups run on real Kafka and on their clients' default settings. Time is what a
// diagnosis judges, so the scenarios follow the clock.
package diagnosis

import (
	"os"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
