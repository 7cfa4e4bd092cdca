package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// release is what the results of all platforms share.
type release struct {
	version, commit, maintainer string
	// time stands in for the clock, so that builds are reproducible.
	time time.Time
}

func git(args ...string) (string, error) { return output(exec.Command("git", args...)) }

func currentRelease() (release, error) {
	head, err := git("log", "-1", "--no-show-signature", "--format=%H%n%ct%n%cn <%ce>")
	if err != nil {
		return release{}, err
	}
	fields := strings.SplitN(head, "\n", 3)
	r := release{commit: fields[0], maintainer: fields[2]}
	seconds, err := strconv.ParseInt(cmp.Or(os.Getenv("SOURCE_DATE_EPOCH"), fields[1]), 10, 64)
	if err != nil {
		return r, fmt.Errorf("SOURCE_DATE_EPOCH: %w", err)
	}
	r.time = time.Unix(seconds, 0).UTC()

	// These fail where there is no identity or no tag, and both have a default.
	name, _ := git("config", "user.name")
	email, _ := git("config", "user.email")
	if name != "" && email != "" {
		r.maintainer = fmt.Sprintf("%s <%s>", name, email)
	}
	lastTag, _ := git("describe", "--tags", "--match=v[0-9]*", "--abbrev=0")
	headTag, _ := git("describe", "--tags", "--match=v[0-9]*", "--exact-match")
	changes, err := git("--no-optional-locks", "status", "--porcelain")

	// What follows the + sorts after the tag, and by time, for dpkg and rpm alike.
	r.version = strings.TrimPrefix(cmp.Or(lastTag, "0.0.0"), "v")
	if headTag == "" || changes != "" {
		r.version += fmt.Sprintf("+%s.g%.7s", r.time.Format("20060102150405"), r.commit)
	}
	if changes != "" {
		r.version += ".dirty"
	}
	return r, err
}
