package install

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const module = "github.com/kgroups/kgroups"

// removesMember checks that a command, given a server, removes billing-0 from billing.
func removesMember(t *testing.T, program string, args ...string) {
	t.Helper()
	cluster := kafkatest.Fake(t)
	startBilling(t, cluster, "billing-0")
	run(t, t.TempDir(), program, append(args, cluster.Bootstrap())...)
	if members := cluster.Describe(t, "billing").Members; len(members) != 0 {
		t.Errorf("%s left %v in the group", program, members)
	}
}

func checkInstalled(t *testing.T, binary, commit string) {
	t.Helper()
	got := run(t, "/", binary, "--version")
	if !strings.HasPrefix(got, "kgroups v") || !strings.HasSuffix(got, "(commit "+commit+")") {
		t.Errorf("--version printed %q, want a version and the commit %s", got, commit)
	}
	removesMember(t, binary, "--remove-members", "--group", "billing", "--member", "billing-0", "--bootstrap-server")
}

// runGo runs the go command offline, without this machine's flags, and with
// cgo off, which shares the build cache of the other tests.
func runGo(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	// An empty GOFLAGS would fall back on Go's settings file.
	cmd.Env = append(os.Environ(), "GOFLAGS=-buildvcs=auto", "GOPROXY=off", "CGO_ENABLED=0",
		"GOBIN="+filepath.Join(dir, "bin"))
	output(t, cmd)
}

func TestGoInstallFromClone(t *testing.T) {
	t.Parallel()
	kafkatest.Need(t, "git")
	clone := t.TempDir()
	run(t, clone, "git", "clone", "--quiet", "file://"+kafkatest.RepoRoot(), ".")
	runGo(t, clone, "install", "./cmd/kgroups")
	checkInstalled(t, filepath.Join(clone, "bin", "kgroups"), run(t, clone, "git", "rev-parse", "HEAD"))
}

func TestLibraryFromAnotherModule(t *testing.T) {
	t.Parallel()
	kafkatest.SkipIfShort(t)
	dir, root := t.TempDir(), kafkatest.RepoRoot()
	writeFile(t, filepath.Join(dir, "main.go"), readFile(t, "testdata/evict/main.go"))
	// The library's requirements stand in for `go mod tidy`, which needs the network.
	for _, name := range []string{"go.mod", "go.sum"} {
		writeFile(t, filepath.Join(dir, name), readFile(t, filepath.Join(root, name)))
	}
	runGo(t, dir, "mod", "edit", "-module", "example.com/evict", "-require", module+"@v0.0.0", "-replace",
		module+"="+root)
	runGo(t, dir, "install", ".")
	config := filepath.Join(dir, "client.properties")
	writeFile(t, config, "security.protocol=PLAINTEXT\n")
	removesMember(t, filepath.Join(dir, "bin", "evict"), "billing", "billing-0", config)
}

var buildsPackages = flag.Bool("packages", false, "build and test the packages, which takes minutes on a cold cache")

func TestPackages(t *testing.T) {
	if !*buildsPackages {
		t.Skip("make test-packages runs it")
	}
	kafkatest.Need(t, "make", "git", "dpkg", "tar", "gzip")
	repo, dist, root := kafkatest.RepoRoot(), t.TempDir(), t.TempDir()
	commit := run(t, repo, "git", "rev-parse", "HEAD")
	run(t, repo, "make", "dist", "PLATFORMS=linux/"+runtime.GOARCH, "DIST="+dist)
	sums := readFile(t, filepath.Join(dist, "SHA256SUMS"))
	result := func(t *testing.T, extension string) string {
		t.Helper()
		paths, _ := filepath.Glob(filepath.Join(dist, "kgroups_*_linux_"+runtime.GOARCH+extension))
		if len(paths) != 1 {
			t.Fatalf("want one %s, got %v", extension, paths)
		}
		line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(readFile(t, paths[0]))), filepath.Base(paths[0]))
		if !strings.Contains(sums, line) {
			t.Errorf("SHA256SUMS lacks %q:\n%s", line, sums)
		}
		return paths[0]
	}

	dpkg := []string{"--root=" + root, "--log=" + os.DevNull, "--force-not-root", "--force-bad-path"}
	if err := os.MkdirAll(filepath.Join(root, "var/lib/dpkg/updates"), 0o755); err != nil {
		t.Fatal(err)
	}
	// Container images tell dpkg to leave out man pages.
	run(t, root, "dpkg", append(dpkg, "--path-include=*", "--install", result(t, ".deb"))...)
	binary := filepath.Join(root, "usr/bin/kgroups")
	notices := readFile(t, filepath.Join(root, "usr/share/doc/kgroups/copyright"))
	manual := readFile(t, filepath.Join(repo, "docs/kgroups.1"))

	t.Run("deb", func(t *testing.T) {
		checkInstalled(t, binary, commit)
		if got := run(t, root, "ls", "usr/bin"); got != "kgroups" {
			t.Errorf("the package installs the commands %q, want kgroups alone", got)
		}
		if run(t, root, "gzip", "-dc", "usr/share/man/man1/kgroups.1.gz")+"\n" != manual {
			t.Error("the man page is not docs/kgroups.1")
		}
		for shell, path := range map[string]string{
			"bash": "bash-completion/completions/kgroups", "zsh": "zsh/vendor-completions/_kgroups",
			"fish": "fish/vendor_completions.d/kgroups.fish",
		} {
			if readFile(t, filepath.Join(root, "usr/share", path)) != run(t, root, binary, "--completion", shell)+"\n" {
				t.Errorf("%s is not what --completion %s prints", path, shell)
			}
		}
	})
	t.Run("binary", func(t *testing.T) { checkBinary(t, binary, notices) })
	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		run(t, dir, "tar", "-xzf", result(t, ".tar.gz"), "--strip-components=1")
		for name, want := range map[string]string{
			"kgroups": readFile(t, binary), "kgroups.1": manual, "THIRD-PARTY-NOTICES.txt": notices,
			"completions/kgroups.ps1": run(t, dir, "./kgroups", "--completion", "powershell") + "\n",
		} {
			if readFile(t, filepath.Join(dir, name)) != want {
				t.Errorf("the archive's %s differs from the package's", name)
			}
		}
	})
	t.Run("rpm", func(t *testing.T) {
		kafkatest.Need(t, "rpm")
		got := run(t, root, "rpm", "--dbpath", t.TempDir(), "-qp", "--queryformat",
			`[%{FILEMODES:perms} %{FILENAMES}\n]`, result(t, ".rpm"))
		want := `-rwxr-xr-x /usr/bin/kgroups
-rw-r--r-- /usr/share/bash-completion/completions/kgroups
-rw-r--r-- /usr/share/fish/vendor_completions.d/kgroups.fish
-rw-r--r-- /usr/share/licenses/kgroups/THIRD-PARTY-NOTICES.txt
-rw-r--r-- /usr/share/man/man1/kgroups.1.gz
-rw-r--r-- /usr/share/zsh/site-functions/_kgroups`
		if got != want {
			t.Errorf("the package holds\n%s\nwant\n%s", got, want)
		}
	})
}

// checkBinary checks that a release is static, knows nothing of this machine, and credits all that it links.
func checkBinary(t *testing.T, binary, notices string) {
	program, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = program.Close() }()
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the binary is linked dynamically")
	}
	if strings.Contains(readFile(t, binary), filepath.Join(kafkatest.RepoRoot(), "cmd/kgroups/main.go")) {
		t.Error("the binary holds the path of the checkout")
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil || len(info.Deps) == 0 {
		t.Fatalf("the binary names no modules: %v", err)
	}
	linked := []string{"Go " + info.GoVersion}
	for _, dep := range info.Deps {
		linked = append(linked, dep.Path+" "+dep.Version)
		if strings.HasSuffix(dep.Path, "/kfake") {
			t.Error("the binary links the embedded broker")
		}
	}
	for _, title := range linked {
		if !strings.Contains(notices, "\n"+title+": ") {
			t.Errorf("the notices lack %s", title)
		}
	}
	if !strings.Contains(notices, "Redistribution and use in source and binary forms") {
		t.Error("the notices lack the licences' text")
	}
}
