package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCommittedPagesAreCurrent(t *testing.T) {
	for path, want := range pages() {
		got, err := os.ReadFile("../../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(got), want); diff != "" {
			t.Errorf("%s is out of date; run `make docs` (-file +definitions):\n%s", path, diff)
		}
	}
}
