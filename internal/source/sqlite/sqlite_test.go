package sqlite_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/topicguard/topicguard/internal/source/sqlite"
	"github.com/topicguard/topicguard/test/sourcetest"
)

func TestConformance(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	db, err := sql.Open("sqlite", path)
	sourcetest.Must(t, err)
	defer db.Close()
	sourcetest.Run(t, sourcetest.Table(db, "sqlite:"+path, "?, ?, ?"))
}

func TestLogsLieBesideTheTargetOfALink(t *testing.T) {
	target, err := filepath.EvalSymlinks(sourcetest.Write(t, "a.db", ""))
	sourcetest.Must(t, err)
	link := filepath.Join(t.TempDir(), "link.db")
	sourcetest.Must(t, os.Symlink(target, link))
	sourcetest.SameRows(t, sqlite.Files(link), target, target+"-wal", target+"-shm", target+"-journal")
}
