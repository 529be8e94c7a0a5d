package schemes

import (
	"context"
	"database/sql/driver"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

// A standbyConn is a PostgreSQL standby. Each of its looks is: paused, streaming, received and replayed.
type standbyConn struct {
	conn
	looks []string
}

func (c *standbyConn) close() {}

func (c *standbyConn) query(_ context.Context, sql string, _ []any, fn func(result) error) error {
	if sql != standbyQuery {
		return fn(driverRow{"t"})
	}
	if len(c.looks) == 0 {
		return errors.New("no more answers")
	}
	var row driverRow
	for cell := range strings.FieldsSeq(c.looks[0]) {
		row = append(row, cell)
	}
	c.looks = c.looks[1:]
	return fn(row)
}

func standingBy(c conn) *database {
	return &database{session: newSession(&engine{
		connect:  func(context.Context) (conn, error) { return c, nil },
		classify: classifySQLite,
		replica:  func() replicaProbe { return new(standby).probe },
	}, time.Minute)}
}

// Each standby has caught up at its last look, and not before.
func TestWhenAStandbyHasCaughtUp(t *testing.T) {
	for name, looks := range map[string][]string{
		"level":            {"f t 5 5", "f t 5 5"},
		"behind":           {"f t 5 5", "f t 9 5", "f t 20 9"},
		"nothing received": {"f t null 5", "f t null 5", "f t 5 5", "f t 5 5"},
		"paused":           {"f t 5 4", "f t 5 4", "t t 9 5", "f t 9 5", "f t 9 9"},
		"reconnected":      {"f t 5 4", "f t 5 4", "f f 5 5", "f t 5 5", "f t 9 5", "f t 9 9"},
	} {
		c := &standbyConn{looks: looks}
		if err := standingBy(c).CatchUp(t.Context()); err != nil || len(c.looks) > 0 {
			t.Errorf("%s: got %v, with %d looks to go", name, err, len(c.looks))
		}
	}
}

func TestAWaitThatIsCutShortIsNoCatchingUp(t *testing.T) {
	wantError(t, standingBy(&standbyConn{}).CatchUp(t.Context()), false, "no more answers")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, standingBy(&standbyConn{looks: []string{"f t 9 5"}}).CatchUp(ctx), false, "canceled")
}

// Each replica has caught up at its last look, and not before.
func TestWhenAMySQLReplicaHasCaughtUp(t *testing.T) {
	at := func(read, done string, other ...channel) []channel {
		c := channel{"Replica_SQL_Running": "Yes", "Replica_IO_Running": "Yes", "Seconds_Behind_Source": "0"}
		c["Source_Log_File"], c["Read_Source_Log_Pos"], _ = strings.Cut(read, ":")
		c["Relay_Source_Log_File"], c["Exec_Source_Log_Pos"], _ = strings.Cut(done, ":")
		for _, more := range other {
			maps.Copy(c, more)
		}
		return []channel{c}
	}
	level := at("b.1:5", "b.1:5")
	but := func(name, value string) []channel { return at("b.1:5", "b.1:5", channel{name: value}) }
	second := func(done string) []channel { return append(at("c.1:9", done, channel{"Channel_Name": "c"}), level...) }
	for name, looks := range map[string][][]channel{
		"level":            {level, level},
		"behind":           {level, at("b.1:9", "b.1:5"), at("b.1:20", "b.1:9")},
		"a longer name":    {level, at("b.1000000:4", "b.999999:9"), at("b.1000000:4", "b.1000000:4")},
		"a slow network":   {level, but("Seconds_Behind_Source", "3600"), level},
		"no lag shown":     {level, but("Seconds_Behind_Source", ""), level},
		"not applying":     {level, but("Replica_SQL_Running", "No"), level, level},
		"reconnecting":     {level, but("Replica_IO_Running", "Connecting"), level, level},
		"a second channel": {second("c.1:5"), second("c.1:5"), second("c.1:9")},
	} {
		p := newChannels()
		for i, look := range looks {
			if why := p.look(look); (why == "") != (i == len(looks)-1) {
				t.Errorf("%s: look %d gives %q", name, i+1, why)
			}
		}
	}
}

// An interrupted connection is a MySQL server on which someone kills every statement.
type interrupted struct{ driver.Conn }

func (interrupted) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return nil, &mysql.MySQLError{Number: 1317, Message: "Query execution was interrupted"}
}

func TestAServerThatDoesNotSayIsNoPrimary(t *testing.T) {
	_, err := newChannels().probe(t.Context(), mysqlConn{driverConn{interrupted{}}})
	wantError(t, err, false, "interrupted")
}
