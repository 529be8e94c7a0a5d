package postgres

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/sqldb"
)

// A standbyConn is a PostgreSQL standby. Each of its looks is: paused, streaming, received and replayed.
type standbyConn struct {
	looks []string
}

func (c *standbyConn) Disconnect() {}

func (c *standbyConn) Query(_ context.Context, sql string, _ []any, fn func(sqldb.Result) error) error {
	if sql != standbyQuery {
		return fn(textRow{[]byte("t")})
	}
	if len(c.looks) == 0 {
		return errors.New("no more answers")
	}
	var row textRow
	for cell := range strings.FieldsSeq(c.looks[0]) {
		row = append(row, []byte(cell))
	}
	c.looks = c.looks[1:]
	return fn(row)
}

func (c *standbyConn) Describe(context.Context, string, sqldb.Table) ([]sqldb.Field, error) {
	return []sqldb.Field{{Name: "id", Bind: func(string) []any { return nil }}}, nil
}

func standingBy(t *testing.T, c sqldb.Conn) source.Database {
	config := source.Config{Query: "select 1 as id", Key: []string{"id"}, Timeout: time.Minute}
	db, err := sqldb.Open(t.Context(), config, func(source.Config) (*sqldb.Engine, error) {
		return &sqldb.Engine{
			Syntax:   syntax,
			Connect:  func(context.Context) (sqldb.Conn, error) { return c, nil },
			Classify: func(err error) *sqldb.Fault { return &sqldb.Fault{Text: err.Error()} },
			Replica:  func() sqldb.ReplicaProbe { return new(standby).probe },
		}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return db.(source.Database)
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
		if err := standingBy(t, c).CatchUp(t.Context()); err != nil || len(c.looks) > 0 {
			t.Errorf("%s: got %v, with %d looks to go", name, err, len(c.looks))
		}
	}
}

func TestAWaitThatIsCutShortIsNoCatchingUp(t *testing.T) {
	wantFailure(t, standingBy(t, &standbyConn{}).CatchUp(t.Context()), "no more answers")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantFailure(t, standingBy(t, &standbyConn{looks: []string{"f t 9 5"}}).CatchUp(ctx), "canceled")
}

func wantFailure(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || mistake.Is(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a failure with %q", err, words)
	}
}
