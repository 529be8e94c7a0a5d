package source

import (
	"path/filepath"
	"strings"
)

// sqlitePath returns the path in a sqlite: url.
func sqlitePath(url string) (path string, ok bool) {
	scheme, path, ok := strings.Cut(url, ":")
	return strings.TrimPrefix(path, "//"), ok && strings.EqualFold(scheme, "sqlite")
}

// Files returns the files that a source may consist of. A relative path starts at dir.
func Files(url, dir string) []string {
	c := Config{Dir: dir}
	path, isSQLite := sqlitePath(url)
	if !isSQLite {
		return []string{c.path(url)}
	}
	path = c.path(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // SQLite keeps its logs beside the file itself
	}
	return []string{path, path + "-wal", path + "-shm", path + "-journal"}
}
