package mysql

import (
	"context"
	"database/sql/driver"
	"maps"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source/sqldb"
)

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
	_, err := newChannels().probe(t.Context(), conn{sqldb.DriverConn{Conn: interrupted{}}})
	if err == nil || mistake.Is(err) || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("got %v", err)
	}
}
