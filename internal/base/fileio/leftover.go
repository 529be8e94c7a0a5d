package fileio

import (
	"os"
	"path/filepath"
	"regexp"
	"time"
)

const tempPattern = ".topicguard-*"

var tempName = regexp.MustCompile(`^\.topicguard-\d+$`)

// removeLeftovers removes the unfinished files of runs that were killed, which may hold users' data.
func removeLeftovers(folder string) {
	entries, _ := os.ReadDir(folder) // creating the new file reports what is wrong with the folder
	for _, entry := range entries {
		if !tempName.MatchString(entry.Name()) {
			continue
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		// A new file is empty until its run has marked it.
		if info.Size() > 0 || time.Since(info.ModTime()) > time.Minute {
			removeUnused(filepath.Join(folder, entry.Name()))
		}
	}
}
