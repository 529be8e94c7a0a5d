package migrate

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/topicguard/topicguard/internal/base/fileio"
	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
)

// A store is where one migration keeps its files.
type store struct{ dir, stem string }

// Each environment is another cluster or prefix, and so another migration.
func storeOf(m *contract.Migration, envs []string) store {
	return store{m.Dir(), url.PathEscape(strings.Join(append([]string{m.Name}, envs...), "."))}
}

func (s store) path() string { return filepath.Join(s.dir, s.stem+".migration.json") }

func (s store) privateDir() string { return filepath.Join(s.dir, fileio.PrivateFolder) }

// private returns a path in the folder that is kept out of git, which holds locks and saved records.
func (s store) private(name string) (string, error) {
	return fileio.Private(s.dir, name)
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
	data, err := fileio.Limit{MiB: 16, For: "a migration record"}.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var l ledger
	err = json.Unmarshal(data, &l)
	switch {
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
	return l, fileio.Write(s.path(), append(data, '\n'), 0o644)
}

// lockWrites takes the lock of the steps that write records. It is nil if another run has it.
func (s store) lockWrites() (*flock.Flock, error) {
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

// A ledgerFile is a run's copy of the ledger, and the store that it goes to.
type ledgerFile struct {
	store
	ledger     *ledger // nil until it is loaded
	unrecorded bool    // it was not on disk then
}

// load reads the ledger, which must be of these very topics.
func (f *ledgerFile) load(m *sides, clusterID string) error {
	l, err := f.read()
	if err != nil {
		return mistake.Mark(err)
	}
	f.unrecorded = l == nil
	ids := [2]string{m.old.topic.ID, m.new.topic.ID}
	if l == nil {
		l = &ledger{Version: ledgerVersion, Name: m.Name, Cluster: clusterID, From: m.From, To: m.To, TopicIDs: ids, Salt: newSalt()}
	}
	if l.Cluster != clusterID || l.From != m.From || l.To != m.To || l.TopicIDs != ids {
		return refusal{cause: "other-record", why: f.path() + " is the record of other topics, or of another cluster"}
	}
	f.ledger = l
	return nil
}

func (f *ledgerFile) save(change func(*ledger)) error {
	l, err := f.update(f.ledger, change)
	if err != nil {
		return unsaved(fmt.Errorf("saving the migration's record: %w", err))
	}
	f.ledger = l
	return nil
}

// saveSalt puts a new ledger on disk, which must happen before any header depends on its salt.
func (f *ledgerFile) saveSalt() error {
	if !f.unrecorded {
		return nil
	}
	salt := f.ledger.Salt
	if err := f.save(func(*ledger) {}); err != nil {
		return err
	}
	if !bytes.Equal(salt, f.ledger.Salt) {
		return errors.New("another run has just started the migration's record")
	}
	return nil
}

// unsaved makes a failure to write a file a mistake, unless the disk is full. That is a fault, which leaves the step unknown.
func unsaved(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) {
		return err
	}
	return mistake.Mark(err)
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
