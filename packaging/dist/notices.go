package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice|patents)([-_]\w+)?(\.txt|\.md)?$`)

// component is a module, or Go itself.
type component struct{ title, root string }

// notices returns the licence files of Go and of the modules that the target's binary links.
func (t target) notices() ([]byte, error) {
	linked, err := t.linkedFolders()
	if err != nil {
		return nil, err
	}
	text := []byte("kgroups contains the following software of others, under the terms given with each.\n")
	byTitle := func(a, b component) int { return strings.Compare(a.title, b.title) }
	for _, c := range slices.SortedFunc(maps.Keys(linked), byTitle) {
		names, err := noticeFiles(c.root, linked[c])
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			return nil, fmt.Errorf("%s has no licence file in %s", c.title, c.root)
		}
		for _, name := range names {
			notice, err := os.ReadFile(filepath.Join(c.root, name))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n%[1]s\n%[2]s: %[3]s\n%[1]s\n\n%[4]s\n",
				strings.Repeat("=", 78), c.title, name, bytes.Trim(notice, "\r\n"))
		}
	}
	return text, nil
}

// linkedFolders returns the folders of the linked packages, by component.
func (t target) linkedFolders() (map[component][]string, error) {
	goEnv, err := output(t.goCommand("env", "GOVERSION", "GOROOT"))
	if err != nil {
		return nil, err
	}
	goVersion, goRoot, _ := strings.Cut(goEnv, "\n")
	const format = "{{if and .Module (not .Module.Main)}}" +
		"{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	packages, err := output(t.goCommand("list", "-deps", "-f", format, mainPackage))
	linked := map[component][]string{{"Go " + goVersion, goRoot}: {goRoot}}
	for line := range strings.SplitSeq(packages, "\n") {
		if fields := strings.Split(line, "\t"); len(fields) == 3 {
			c := component{fields[0], fields[1]}
			linked[c] = append(linked[c], fields[2])
		}
	}
	return linked, err
}

// noticeFiles looks from each folder up to root, since copied code keeps its own licence beside it.
func noticeFiles(root string, folders []string) ([]string, error) {
	found := map[string]bool{}
	for _, folder := range folders {
		for ; strings.HasPrefix(folder, root); folder = filepath.Dir(folder) {
			entries, err := os.ReadDir(folder)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if !entry.IsDir() && noticeName.MatchString(entry.Name()) {
					found[filepath.ToSlash(filepath.Join(folder, entry.Name())[len(root)+1:])] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}
