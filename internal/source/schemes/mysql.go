package schemes

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/source"
)

// A server's defaults could freeze a snapshot, cut results short, or drop a reader that is rate-limited.
var mysqlSettings = []string{
	"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY",
	"SET NAMES utf8mb4",
	"SET time_zone = '+00:00', autocommit = 1, sql_select_limit = 18446744073709551615, net_write_timeout = 3600",
}

const mysqlTables = `SELECT table_schema, table_name, CAST(table_schema AS BINARY) = CAST(database() AS BINARY)
FROM information_schema.tables WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')`

func mysqlEngine(c source.Config) (*engine, error) {
	config, err := mysqlConfig(c.Location.URL)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, source.ErrBadURL
	}
	return &engine{
		name:     "MySQL at " + config.Addr,
		user:     config.User,
		syntax:   mysqlSyntax,
		tables:   mysqlTables,
		isNull:   "%s <=> NULL", // IS NULL also matches a zero date
		expand:   true,
		classify: classifyMySQL,
		replica:  func() replicaProbe { return newChannels().probe },
		connect:  func(ctx context.Context) (conn, error) { return connectMySQL(ctx, connector) },
	}, nil
}

func mysqlConfig(address string) (*mysql.Config, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, source.ErrBadURL // err quotes the URL
	}
	if u.Hostname() == "" {
		return nil, mistake.Errorf("the source's url has no host; write mysql://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, source.ErrBadURL
	}
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	config.Logger = &mysql.NopLogger{}
	config.TLSConfig = cmp.Or(options.Get("tls"), "preferred")
	if options.Del("tls"); len(options) > 0 {
		return nil, mistake.Errorf("the only option in a MySQL url is tls, which is true, skip-verify, preferred or false")
	}
	return config, config.Apply(mysql.TinyInt1IsBool(false)) // it would read 2 as true
}

func connectMySQL(ctx context.Context, connector driver.Connector) (conn, error) {
	c, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, setting := range mysqlSettings {
		if _, err := c.(driver.ExecerContext).ExecContext(ctx, setting, nil); err != nil {
			_ = c.Close()
			return nil, err
		}
	}
	return mysqlConn{driverConn{c}}, nil
}

func classifyMySQL(err error) *fault {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	if errors.Is(err, mysql.ErrNoTLS) {
		return &fault{cause: denied, text: err.Error()}
	} else if !ok {
		return &fault{cause: lost, text: err.Error()}
	}
	f := &fault{code: fmt.Sprint("error ", server.Number), text: server.Message}
	switch server.Number {
	case 1044, 1045, 1130, 1142, 1143, 1227, 1370, 1698, 1792, 1820, 3159, 4151: // access; read-only
		f.cause = denied
	case 1040, 1047, 1053, 1203, 1205, 1213, 1226, 1317, 1615, 1927, 1969, 3024, 4031: // limits; shutdown; locks; killed
		f.cause = lost
	case 1267, 1270, 1271, 1292, 1300, 1366, 1525, 3854, 3988: // not in the character set; not a date
		f.cause = wrongValue
	case 1046, 1052, 1111, 1241, 4078: // mistakes outside SQLSTATE class 42
		f.cause = wrongSQL
	default:
		if class := string(server.SQLState[:2]); class == "42" {
			f.cause = wrongSQL
		} else if class == "08" {
			f.cause = lost
		}
	}
	return f
}

type mysqlConn struct{ driverConn }

func (c mysqlConn) query(ctx context.Context, sql string, args []any, fn func(result) error) error {
	return c.driverConn.query(ctx, sql, args, func(r result) error {
		err := fn(r)
		if err != nil {
			c.close() // or the driver would read all the other rows
		}
		return err
	})
}

func (c mysqlConn) describe(ctx context.Context, sql string, from table) ([]field, error) {
	fields, err := c.fields(ctx, sql, mysqlField)
	if err != nil || from.name == "" {
		return fields, err
	}
	// MariaDB's uuid looks like char on the wire.
	uuids, err := texts(ctx, c, 1, `SELECT column_name FROM information_schema.columns
		WHERE table_schema = ? AND table_name = ? AND data_type = 'uuid'`, from.schema, from.name)
	for i, f := range fields {
		for _, row := range uuids {
			if row[0] == f.name {
				fields[i].kind, fields[i].sample = decode.UUID, ""
			}
		}
	}
	return fields, err
}
