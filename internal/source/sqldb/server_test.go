package sqldb_test

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/test/sourcetest"
	"github.com/topicguard/topicguard/test/testenv"
)

// relay returns a URL whose connections each carry only so many of the server's
// bytes. Then they are cut or, if stall is set, fall silent.
func (b bed) relay(allowance func() int64, stall bool) string {
	u, err := url.Parse(b.url)
	sourcetest.Must(b.T, err)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	sourcetest.Must(b.T, err)
	b.Cleanup(func() { l.Close() })
	go func(addr string) {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go func() {
				defer client.Close()
				server, err := net.Dial("tcp", addr)
				if err != nil {
					return
				}
				defer server.Close()
				go func() {
					if _, _ = io.CopyN(client, server, allowance()); !stall {
						client.Close()
					}
				}()
				_, _ = io.Copy(server, client)
			}()
		}
	}(u.Host)
	u.Host = l.Addr().String()
	return u.String()
}

func (b bed) fillMany() []string {
	const n = 12000
	b.fill("id int primary key, v text", sourcetest.Numbered(n, func(i int) string { return fmt.Sprintf("%d, '%040d'", i, i) })...)
	return sourcetest.Numbered(n, func(i int) string { return fmt.Sprintf(`%d|"%040d"`, i, i) })
}

func TestLostConnection(t *testing.T) {
	onServers(t, func(b bed) {
		want := b.fillMany()
		var connections atomic.Int64
		flaky := b.relay(func() int64 { connections.Add(1); return 400_000 }, false)
		sourcetest.SameRows(b.T, sourcetest.Scan(b.T, b.open(source.Config{Location: sourcetest.At(flaky), Table: "t", Key: id})), want...)
		if connections.Load() < 2 {
			b.Error("no connection was cut")
		}
		sourcetest.WantError(b.T, sourcetest.Failure(source.Config{Location: sourcetest.At(flaky), Query: "select * from t", Key: id}), false, "127.0.0.1")
	})
}

func TestStalledServer(t *testing.T) {
	onServers(t, func(b bed) {
		b.fillMany()
		for _, allowance := range []int64{0, 100_000} {
			silent := b.relay(func() int64 { return allowance }, true)
			for _, c := range []source.Config{{Table: "t"}, {Query: "select * from t"}} {
				c.Location, c.Key, c.Timeout = sourcetest.At(silent), id, 300*time.Millisecond
				sourcetest.WantError(b.T, sourcetest.Failure(c), false, "no answer for 300ms")
			}
		}
	})
}

func TestUnreachable(t *testing.T) {
	for _, scheme := range []string{"postgresql", "mariadb"} {
		address := scheme + "://secret_user:secret@" + testenv.FreeAddr() + "/db"
		sourcetest.WantError(t, sourcetest.Failure(source.Config{Location: sourcetest.At(address), Table: "t", Key: id, Timeout: 300 * time.Millisecond}), false, "127.0.0.1")
	}
}

func TestRestartDuringScan(t *testing.T) {
	onServers(t, func(b bed) {
		want := b.fillMany()
		b.exec("%s", b.pick("", "CHECKPOINT", "FLUSH ENGINE LOGS"))
		var got []string
		sourcetest.Must(b.T, b.open(source.Config{Table: "t", Key: id}).Scan(b.Context(), func(r source.Row) error {
			if r.Number == 1000 {
				b.server.Kill()
				sourcetest.Must(b.T, b.server.Start())
			}
			return sourcetest.Collect(&got)(r)
		}))
		sourcetest.SameRows(b.T, got, want...)
	})
}

func (b bed) addReader() {
	b.exec("%s", b.pick("", "CREATE ROLE secret_user LOGIN", "CREATE USER secret_user@'127.0.0.1' IDENTIFIED BY 'secret/@'"))
}

func asReader(address string) string {
	return strings.Replace(address, "tester@", "secret_user:secret%2F%40@", 1)
}

func TestDenied(t *testing.T) {
	onServers(t, func(b bed) {
		b.fill("id int", "1", "2")
		c := source.Config{Location: sourcetest.At(asReader(b.url)), Table: "t", Key: id}
		sourcetest.WantError(b.T, sourcetest.Failure(c), false, b.pick("", "does not exist", "denied"))
		b.addReader()
		defer b.exec("%s", b.pick("", "DROP OWNED BY secret_user; DROP ROLE secret_user", "DROP USER secret_user@'127.0.0.1'"))
		if b.kind == onMariaDB {
			b.exec("GRANT EXECUTE ON app.* TO secret_user@'127.0.0.1'")
		}
		sourcetest.WantError(b.T, sourcetest.Failure(c), false, "denied")
		b.exec("GRANT SELECT ON t TO secret_user%s", b.pick("", "", "@'127.0.0.1'"))
		sourcetest.SameRows(b.T, sourcetest.Scan(b.T, b.open(c)), "1", "2")
		sourcetest.Must(b.T, b.open(c).CatchUp(b.Context()))
		if b.kind == onPostgres {
			b.exec("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id = 1)")
			sourcetest.WantError(b.T, sourcetest.Failure(c), false, "row-level security")
		}
	})
}

func TestCatchUp(t *testing.T) {
	onServers(t, func(b bed) {
		b.server = startServer(b.T, b.kind)
		defer b.server.Close()
		b.db = b.server.DB
		b.fill("id int")
		b.addReader()
		b.exec("GRANT SELECT ON t TO secret_user%s", b.pick("", "", "@'127.0.0.1'"))
		replica, err := b.server.Replica()
		sourcetest.Must(b.T, err)
		defer replica.Close()
		r := bed{b.T, b.kind, replica.URL, replica.DB, replica}
		patient := r.open(source.Config{Query: "select 1 as id", Key: id})
		hasty := r.open(source.Config{Query: "select 1 as id", Key: id, Timeout: time.Second})
		sourcetest.Must(b.T, patient.CatchUp(b.Context()))

		reader := r.open(source.Config{Location: sourcetest.At(asReader(r.url)), Table: "t", Key: id})
		if err := reader.CatchUp(b.Context()); b.kind == onMariaDB {
			sourcetest.WantError(b.T, err, false, "SLAVE MONITOR")
		} else {
			sourcetest.Must(b.T, err)
		}

		r.exec("%s", b.pick("", "SELECT pg_wal_replay_pause()", "STOP SLAVE SQL_THREAD"))
		b.exec("INSERT INTO t VALUES (1)")
		sourcetest.WantError(b.T, hasty.CatchUp(b.Context()), false, b.pick("", "paused", "stopped"))
		r.exec("%s", b.pick("", "SELECT pg_wal_replay_resume()", "START SLAVE"))
		sourcetest.Must(b.T, patient.CatchUp(b.Context()))
		sourcetest.SameRows(b.T, sourcetest.Scan(b.T, reader), "1")

		r.delay(3600)
		b.exec("INSERT INTO t VALUES (2)")
		sourcetest.WantError(b.T, hasty.CatchUp(b.Context()), false, "still behind")
		r.delay(0)
		sourcetest.Must(b.T, patient.CatchUp(b.Context()))
		sourcetest.SameRows(b.T, sourcetest.Scan(b.T, reader), "1", "2")

		b.server.Kill()
		sourcetest.WantError(b.T, hasty.CatchUp(b.Context()), false, "disconnected")
	})
}

func (b bed) delay(seconds int) {
	if b.kind == onMariaDB {
		b.exec("STOP SLAVE; CHANGE MASTER TO master_delay = %d; START SLAVE", seconds)
		return
	}
	b.exec("ALTER SYSTEM SET recovery_min_apply_delay = '%ds'", seconds)
	b.exec("SELECT pg_reload_conf(), pg_sleep(0.3)")
}
