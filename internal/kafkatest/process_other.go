//go:build !linux

package kafkatest

import "os/exec"

// Only Linux can tie a child's life to its parent's.
func dieWithParent(*exec.Cmd) {}
