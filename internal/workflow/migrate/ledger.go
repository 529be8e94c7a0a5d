package migrate

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/topicguard/topicguard/internal/base/infile"
	"github.com/topicguard/topicguard/internal/base/outfile"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
)

const (
	ledgerVersion = 1
	maxVerifies   = 1000
)

// A ledger is the migration's record: a file beside the contract, with no keys or values in it.
type ledger struct {
	Version int    `json:"topicguard_migration"`
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	From    string `json:"from"`
	To      string `json:"to"`
	// TopicIDs tell a topic that was created again, whose offsets mean something else.
	TopicIDs [2]string `json:"topic_ids"`
	// Salt keeps those who can read only the topic from testing guesses at an old key.
	Salt []byte `json:"salt"`

	Published  time.Time            `json:"published,omitzero"`
	Verifies   []verified           `json:"verifies,omitempty"`
	Cutover    *cutover             `json:"cutover,omitempty"`
	Attested   map[string]time.Time `json:"attested,omitempty"`
	Retire     *retirement          `json:"retire,omitempty"`
	RolledBack time.Time            `json:"rolled_back,omitzero"`
}

type verified struct {
	Time    time.Time       `json:"time"`
	Verdict finding.Verdict `json:"verdict"`
	// Agreed is whether it passed but for unmapped keys, with nothing skipped or waived.
	Agreed bool `json:"agreed"`
	outcome.Counts
}

type cutover struct {
	Time time.Time `json:"time"`
	// First is when the first cutover was recorded, if this is a later one.
	First time.Time `json:"first,omitzero"`
	// Old and New are the end offsets then, by partition.
	Old []int64 `json:"old_offsets"`
	New []int64 `json:"new_offsets"`
	// Carried is whether all that lies below Old is known to have been published.
	Carried bool `json:"carried"`
}

// after reports whether an old record came after the cutover.
func (c *cutover) after(r record) bool {
	return int(r.partition) >= len(c.Old) || r.offset >= c.Old[r.partition]
}

type retirement struct {
	Began   time.Time `json:"began"`
	Done    time.Time `json:"done,omitzero"`
	Backups []string  `json:"backups"` // file names in the private folder
}

// agreed reports whether the last verify that could judge found the two sides to agree.
func (l *ledger) agreed() bool {
	for _, v := range slices.Backward(l.Verifies) {
		if v.Agreed || v.Verdict == finding.Fail {
			return v.Agreed
		}
	}
	return false
}

func (l *ledger) stage() string {
	switch {
	case !l.RolledBack.IsZero():
		return "rolled back"
	case l.Retire != nil && !l.Retire.Done.IsZero():
		return "retired"
	case l.Retire != nil:
		return "retiring"
	case l.Cutover != nil:
		return "cut over"
	case !l.Published.IsZero():
		return "published"
	}
	return "planned"
}

// A store is where one migration keeps its files.
type store struct{ dir, stem string }

// Each environment is another cluster or prefix, and so another migration.
func storeOf(m *contract.Migration, envs []string) store {
	return store{m.Dir(), url.PathEscape(strings.Join(append([]string{m.Name}, envs...), "."))}
}

func (s store) path() string { return filepath.Join(s.dir, s.stem+".migration.json") }

func (s store) privateDir() string { return filepath.Join(s.dir, ".topicguard") }

// private returns a path in the folder that is kept out of git, which holds locks and saved records.
func (s store) private(name string) (string, error) {
	dir := s.privateDir()
	if err := outfile.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Join(dir, name), outfile.Write(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

// newBackup returns the path for one run's saved records. It is never that of an earlier run.
func (s store) newBackup(word string) (string, error) {
	for at := time.Now().UTC(); ; at = at.Add(time.Millisecond) {
		path, err := s.private(fmt.Sprintf("%s.%s.%s.jsonl", s.stem, at.Format("20060102T150405.000Z"), word))
		if err != nil {
			return "", err
		}
		_, err = os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return path, nil
		} else if err != nil {
			return "", err
		}
	}
}

// read returns nil if there is no record yet.
func (s store) read() (*ledger, error) {
	data, err := infile.Limit{MiB: 16, For: "a migration record"}.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var l ledger
	switch err = json.Unmarshal(data, &l); {
	case l.Version > ledgerVersion:
		return nil, phrase.TooNew(s.path(), l.Version, ledgerVersion)
	case err != nil || l.Version < 1 || len(l.Salt) != 16:
		return nil, fmt.Errorf("%s is not a whole migration record; restore it from version control", s.path())
	}
	return &l, nil
}

// update changes the record as it is on disk now, under a lock, so that two runs lose nothing of each other's.
func (s store) update(fresh *ledger, change func(*ledger)) (*ledger, error) {
	path, err := s.private(s.stem + ".record.lock")
	if err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	l, err := s.read()
	if err != nil {
		return nil, err
	} else if l == nil {
		l = fresh
	}
	change(l)
	l.Verifies = l.Verifies[max(0, len(l.Verifies)-maxVerifies):]
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return nil, err
	}
	return l, outfile.Write(s.path(), append(data, '\n'), 0o644)
}

// writing takes the lock of the steps that write records. It is nil if another run has it.
func (s store) writing() (*flock.Flock, error) {
	path, err := s.private(s.stem + ".write.lock")
	if err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if ok, err := lock.TryLock(); !ok {
		return nil, err
	}
	return lock, nil
}

func newSalt() []byte {
	salt := make([]byte, 16)
	rand.Read(salt)
	return salt
}

// Files returns the records of the contract's migrations, and the files in which they have saved records.
func Files(c *contract.Contract) (paths []string) {
	for _, m := range c.Migrations {
		s := storeOf(m, c.Envs)
		paths = append(paths, s.path())
		entries, _ := os.ReadDir(s.privateDir()) // there may be none yet
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), s.stem+".") {
				paths = append(paths, filepath.Join(s.privateDir(), entry.Name()))
			}
		}
	}
	return paths
}
