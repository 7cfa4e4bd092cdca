package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCommittedPagesAreCurrent(t *testing.T) {
	all, err := pages(os.DirFS("../../.."))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range all {
		got, err := os.ReadFile("../../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(got), want); diff != "" {
			t.Errorf("%s is out of date; run `make docs` (-file +definitions):\n%s", path, diff)
		}
	}
}
