package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	mainPackage    = "./cmd/kgroups"
	versionPackage = "github.com/kgroups/kgroups/internal/cli"
)

// target is a release for one platform.
type target struct {
	release
	os, arch string
}

func (t target) name() string { return fmt.Sprintf("kgroups_%s_%s_%s", t.version, t.os, t.arch) }

// goCommand overrides the settings of this machine that would change the binary.
func (t target) goCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.os, "GOARCH="+t.arch, "CGO_ENABLED=0",
		"GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off", "GOFLAGS=-trimpath -buildvcs=false")
	return cmd
}

// make writes the target's archive into out, and for Linux its packages.
func (t target) make(nfpm, out string) error {
	stage, err := os.MkdirTemp("", "kgroups-dist-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	if err := t.fill(stage); err != nil {
		return err
	}
	pack, extension := tarball, ".tar.gz"
	if t.os == "windows" {
		pack, extension = zipped, ".zip"
	}
	files, err := readFiles(stage, t.name())
	if err != nil {
		return err
	}
	archive, err := pack(files, t.time)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(out, t.name()+extension), archive, 0o644); err != nil || t.os != "linux" {
		return err
	}
	return t.makePackages(nfpm, stage, out)
}

// fill puts all that an archive holds into stage.
func (t target) fill(stage string) error {
	ldflags := fmt.Sprintf("-s -w -X %[1]s.release=v%[2]s -X %[1]s.commit=%[3]s", versionPackage, t.version, t.commit)
	if _, err := output(t.goCommand("build", "-ldflags", ldflags, "-o", stage, mainPackage)); err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(stage, "completions"), os.DirFS("internal/cli/completion/scripts")); err != nil {
		return err
	}
	manual, err := os.ReadFile("docs/kgroups.1")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(stage, "kgroups.1"), manual, 0o644); err != nil {
		return err
	}
	notices, err := t.notices()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(stage, "THIRD-PARTY-NOTICES.txt"), notices, 0o644)
}

func (t target) makePackages(nfpm, stage, out string) error {
	config, err := filepath.Abs("packaging/nfpm.yaml")
	if err != nil {
		return err
	}
	manual, err := os.ReadFile(filepath.Join(stage, "kgroups.1"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(stage, "kgroups.1.gz"), gzipped(manual), 0o644); err != nil {
		return err
	}
	for _, format := range []string{"deb", "rpm"} {
		cmd := exec.Command(nfpm, "package", "--config", config, "--target", filepath.Join(out, t.name()+"."+format))
		cmd.Dir = stage
		cmd.Env = append(os.Environ(), "ARCH="+t.arch, "VERSION="+t.version, "MAINTAINER="+t.maintainer,
			fmt.Sprint("SOURCE_DATE_EPOCH=", t.time.Unix()))
		if _, err := output(cmd); err != nil {
			return err
		}
	}
	return nil
}
