//go:build !unix

package testenv

import "os/exec"

func giveToServer(string) error { return nil }

func runAsServer(*exec.Cmd) {}
