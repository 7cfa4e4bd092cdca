// Command dist builds the archives and packages of `make dist`. It runs at the
// top of the checkout, and takes platforms such as linux/amd64 as arguments.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const checksumsName = "SHA256SUMS"

func main() {
	log.SetFlags(0)
	nfpm := flag.String("nfpm", "nfpm", "the program that makes .deb and .rpm packages")
	out := flag.String("out", "dist", "the folder for the results")
	flag.Parse()
	platforms := strings.Fields(strings.ReplaceAll(strings.Join(flag.Args(), " "), ",", " "))
	if err := dist(*nfpm, *out, platforms); err != nil {
		log.Fatal("dist: ", err)
	}
}

func dist(nfpm, out string, platforms []string) error {
	if len(platforms) == 0 {
		return errors.New("no platform is given")
	}
	r, err := currentRelease()
	if err != nil {
		return err
	}
	out, err = filepath.Abs(out)
	if err != nil {
		return err
	}
	if err := clearResults(out); err != nil {
		return err
	}
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		if goos == "" || goarch == "" {
			return fmt.Errorf("%q is no platform: write it as linux/amd64", platform)
		}
		log.Printf("kgroups %s for %s", r.version, platform)
		if err := (target{r, goos, goarch}).make(nfpm, out); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
	}
	return writeChecksums(out)
}

// results returns the archives and packages in a folder, sorted.
func results(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "kgroups_") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// clearResults removes what an earlier run made, and nothing else.
func clearResults(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	names, err := results(dir)
	for _, name := range append(names, checksumsName) {
		if removeErr := os.Remove(filepath.Join(dir, name)); !errors.Is(removeErr, os.ErrNotExist) {
			err = errors.Join(err, removeErr)
		}
	}
	return err
}

func writeChecksums(dir string) error {
	names, err := results(dir)
	if err != nil {
		return err
	}
	var sums []byte
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
	}
	return os.WriteFile(filepath.Join(dir, checksumsName), sums, 0o644)
}

// output returns what a command prints, trimmed.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
