package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"strconv"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/source/sqldb"
)

// channels follows each of a MySQL server's replication channels.
type channels struct {
	began   time.Time
	healthy int
	targets map[string]position
}

func newChannels() *channels { return &channels{began: time.Now(), targets: map[string]position{}} }

// A position is a place in the primary's binary log.
type position struct {
	file   string
	offset uint64
}

// before compares lengths first, since a file's number outgrows its padding.
func (p position) before(q position) bool {
	return cmp.Or(cmp.Compare(len(p.file), len(q.file)), cmp.Compare(p.file, q.file), cmp.Compare(p.offset, q.offset)) < 0
}

// A channel is a row of SHOW REPLICA STATUS, under MySQL's newer names.
type channel map[string]string

func (c channel) position(file, offset string) position {
	n, _ := strconv.ParseUint(c[offset], 10, 64) // empty before the first event
	return position{c[file], n}
}

func (p *channels) probe(ctx context.Context, c sqldb.Conn) (string, error) {
	all, err := c.(conn).replicaStatus(ctx)
	if err != nil || len(all) == 0 {
		return "", err
	}
	return p.look(all), nil
}

// look says why the channels have not caught up, or "" if they have.
func (p *channels) look(all []channel) string {
	for _, ch := range all {
		if why := ch.broken(); why != "" {
			p.healthy = 0
			return why
		}
	}
	p.healthy++
	why := ""
	for _, ch := range all {
		if !p.reached(ch) {
			why = sqldb.StillBehind
		}
	}
	return why
}

func (c channel) broken() string {
	switch {
	case c["Replica_SQL_Running"] != "Yes", c["Replica_IO_Running"] == "No":
		return "replication is stopped"
	case c["Replica_IO_Running"] != "Yes":
		return "it is disconnected from its primary"
	}
	return ""
}

func (p *channels) reached(c channel) bool {
	name := c["Connection_name"] + c["Channel_Name"]
	if p.healthy <= sqldb.LooksBeforeTarget {
		p.targets[name] = c.position("Source_Log_File", "Read_Source_Log_Pos")
	}
	// What has been received may itself be old, if the network is what is slow.
	lag, err := strconv.ParseFloat(c["Seconds_Behind_Source"], 64)
	return p.healthy >= sqldb.LooksBeforeTarget && err == nil && lag <= time.Since(p.began).Seconds()+1 &&
		!c.position("Relay_Source_Log_File", "Exec_Source_Log_Pos").before(p.targets[name])
}

func (c conn) replicaStatus(ctx context.Context) (all []channel, err error) {
	// MariaDB, MySQL from 8.0.22, and MySQL before it.
	for _, sql := range []string{"SHOW ALL SLAVES STATUS", "SHOW REPLICA STATUS", "SHOW SLAVE STATUS"} {
		if all, err = c.show(ctx, sql); err == nil || classify(err).Cause != sqldb.WrongSQL {
			break
		}
	}
	if err == nil || classify(err).Cause != sqldb.Denied {
		return all, err
	}
	rows, err := sqldb.Texts(ctx, c, 1, "SELECT @@global.read_only")
	if err != nil || rows[0][0] == "0" || rows[0][0] == "OFF" {
		return nil, err
	}
	return nil, &sqldb.Fault{Cause: sqldb.Denied, Text: "the server is read-only, so it may be a replica, and this user cannot see " +
		"whether it has caught up; grant REPLICATION CLIENT (on MariaDB, SLAVE MONITOR)"}
}

func (c conn) show(ctx context.Context, sql string) (all []channel, err error) {
	rows, err := c.Conn.(driver.QueryerContext).QueryContext(ctx, sql, nil)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	rename := strings.NewReplacer("Master", "Source", "Slave", "Replica")
	err = sqldb.EachRow(rows, func(r sqldb.Result) error {
		ch := channel{}
		for i, name := range rows.Columns() {
			ch[rename.Replace(name)] = r.Text(i)
		}
		all = append(all, ch)
		return nil
	})
	return all, err
}
