package testenv

import (
	"database/sql"
	"os"
	"os/exec"
	"syscall"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver behind Database.DB
)

const postgresBin = "/usr/lib/postgresql/*/bin"

type postgres struct{}

// StartPostgres starts PostgreSQL, with logical decoding on. It trusts every local user.
func StartPostgres() (*Database, error) {
	return newPostgres(func(d *Database) *exec.Cmd {
		return d.program("initdb", postgresBin, "--pgdata", d.path("data"), "--username=tester",
			"--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	})
}

func (postgres) replica(primary *Database) (*Database, error) {
	return newPostgres(func(d *Database) *exec.Cmd {
		return d.program("pg_basebackup", postgresBin, "--pgdata", d.path("data"), "--dbname", primary.URL,
			"--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	})
}

func newPostgres(fill func(*Database) *exec.Cmd) (*Database, error) {
	return newDatabase(postgres{}, func(d *Database) (err error) {
		if err := run(fill(d)); err != nil {
			return err
		}
		d.URL = "postgres://tester@" + d.addr + "/postgres?sslmode=disable"
		if d.DB, err = sql.Open("pgx", d.URL); err != nil {
			return err
		}
		return d.Start()
	})
}

func (postgres) command(d *Database) *exec.Cmd {
	return d.program("postgres", postgresBin, "-D", d.path("data"), "-h", "127.0.0.1", "-p", d.port(), "-k", d.dir,
		"-c", "wal_level=logical", "-c", "fsync=off", "-c", "shared_buffers=32MB", "-c", "wal_retrieve_retry_interval=200ms")
}

// SIGKILL would leave backends and shared memory behind.
func (postgres) abort() os.Signal { return syscall.SIGQUIT }
