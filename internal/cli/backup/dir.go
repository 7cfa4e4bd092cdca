package backup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Dir returns the folder for automatic backups, without creating it:
// kgroups/backups under $XDG_STATE_HOME, else under ~/.local/state, or under
// %LocalAppData% on Windows. A variable that holds a relative path is ignored,
// as the XDG specification asks.
func Dir(getenv func(string) string) (string, error) {
	return dirOn(runtime.GOOS, getenv)
}

func dirOn(goos string, getenv func(string) string) (string, error) {
	if state := getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "kgroups", "backups"), nil
	}
	variable, below := "HOME", ".local/state"
	if goos == "windows" {
		variable, below = "LocalAppData", ""
	}
	if base := getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, below, "kgroups", "backups"), nil
	}
	return "", errors.New("no folder for backups: neither XDG_STATE_HOME nor " + variable + " is set to an absolute path")
}

// makeDirs is os.MkdirAll that also syncs each new folder's entry, without
// which a power cut could take the first backup with it.
func makeDirs(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDirs(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(parent)
}
