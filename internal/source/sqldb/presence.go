package sqldb

import (
	"context"
	"strings"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/source"
	"github.com/topicguard/topicguard/internal/source/tabular"
)

type presence struct {
	*session
	sql  string
	args []any
}

// OpenPresence takes c's query, in which $1 stands for the key, and tries it.
func OpenPresence(ctx context.Context, c source.Config, newEngine func(source.Config) (*Engine, error), key string) (source.Presence, error) {
	e, err := newEngine(c)
	if err != nil {
		return nil, err
	}
	p := &presence{session: newSession(e, c.Timeout)}
	if err := p.bind(c.Query, key); err != nil {
		return nil, err
	}
	if _, err := p.Holds(ctx); err != nil {
		_ = p.Close()
		return nil, e.atOpen(err)
	}
	return p, nil
}

// bind spells the parameter as the dialect does. The key never becomes part of the statement.
func (p *presence) bind(query, key string) error {
	const hole = "\x01" // enclose takes it for space, and would refuse a parameter
	var marked strings.Builder
	for rest := query; rest != ""; {
		n := p.tokenLength(rest)
		switch {
		case strings.HasPrefix(rest, "$1") && (len(rest) == 2 || !tabular.IsDigit(rest[2])):
			marked.WriteString(hole)
			n = 2
		case rest[0] == '?' && !p.Numbered:
			marked.WriteString(hole)
		default:
			marked.WriteString(rest[:n])
			rest = rest[n:]
			continue
		}
		rest, p.args = rest[n:], append(p.args, key)
	}
	if p.args == nil {
		return mistake.Errorf("the query must take the key as $1, without quotes")
	}
	sql, err := p.enclose("query", marked.String())
	parameter := "?"
	if p.Numbered {
		parameter, p.args = "$1", []any{key}
	}
	p.sql = "SELECT 1 FROM " + strings.ReplaceAll(sql, hole, parameter) + " AS observed LIMIT 1"
	return err
}

// Holds reports whether the query gives a row.
func (p *presence) Holds(ctx context.Context) (held bool, err error) {
	err = p.do(ctx, func(ctx context.Context, a *attempt) error {
		rows, err := Texts(ctx, a, 1, p.sql, p.args...)
		held = len(rows) > 0
		return err
	})
	return held, err
}
