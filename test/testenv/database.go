package testenv

import (
	"database/sql"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Databases returns the SQL servers that TEST_DATABASES asks for: postgres, mariadb or both.
func Databases() []string {
	return slices.DeleteFunc(Servers(), func(name string) bool {
		return slices.Contains([]string{"valkey", "mongodb", "opensearch", "mirrormaker"}, name)
	})
}

// Servers returns all that TEST_DATABASES asks for.
func Servers() []string {
	return strings.FieldsFunc(os.Getenv("TEST_DATABASES"), func(r rune) bool { return r == ',' || r == ' ' })
}

// A Database is a private database server.
type Database struct {
	// URL reaches an empty database as a superuser.
	URL string
	// DB is connected to that database, and can write.
	DB *sql.DB

	dir, addr string
	proc      *process
	flavor    flavor
}

// A flavor is what differs between database servers.
type flavor interface {
	command(d *Database) *exec.Cmd
	replica(primary *Database) (*Database, error)
	// abort ends the server and its children at once.
	abort() os.Signal
}

// newDatabase makes a server's directory, then runs setUp, and cleans up if that fails.
func newDatabase(f flavor, setUp func(*Database) error) (*Database, error) {
	dir, err := os.MkdirTemp("", "topicguard-db-")
	if err != nil {
		return nil, err
	}
	d := &Database{dir: dir, addr: FreeAddr(), flavor: f}
	if err = giveToServer(dir); err == nil {
		err = setUp(d)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Start starts the server again after Kill, with its data and on its port.
func (d *Database) Start() (err error) {
	if d.proc != nil {
		return nil
	}
	if d.proc, err = start(d.flavor.command(d), d.path("server.log")); err != nil {
		return err
	}
	return d.proc.await(d.DB.PingContext)
}

// Kill ends the server as a crash would.
func (d *Database) Kill() {
	if d.proc != nil {
		d.proc.stop(d.flavor.abort())
		d.proc = nil
		d.DB.SetMaxIdleConns(0) // drops the dead connections
		d.DB.SetMaxIdleConns(2)
	}
}

// Replica starts a read-only server that follows this one. The caller closes it.
func (d *Database) Replica() (*Database, error) { return d.flavor.replica(d) }

// Close ends the server and removes its data.
func (d *Database) Close() {
	if d.DB != nil {
		_ = d.DB.Close()
	}
	d.Kill()
	_ = os.RemoveAll(d.dir)
}

func (d *Database) path(name string) string { return filepath.Join(d.dir, name) }

func (d *Database) port() string {
	_, port, _ := net.SplitHostPort(d.addr)
	return port
}

// program prepares one of the server's programs, with none of the caller's PG* or MYSQL_* variables.
func (d *Database) program(name, glob string, args ...string) *exec.Cmd {
	if found, _ := filepath.Glob(filepath.Join(glob, name)); len(found) > 0 {
		name = found[len(found)-1]
	}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = d.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir, "TMPDIR=" + d.dir, "LC_ALL=C"}
	runAsServer(cmd)
	return cmd
}
