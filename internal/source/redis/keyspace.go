package redis

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/topicguard/topicguard/internal/contract"
)

// The types of key that are read. Others, such as the sets of an index, are passed over.
const (
	stringType = "string"
	hashType   = "hash"
)

// No request is for more keys than maxPage, so that none holds up the server.
const (
	firstPage     = 16
	maxPage       = 1000
	defaultBuffer = 16 << 20
	// pagesHeld share the buffer: the one that is being read, those that wait, and the one in use.
	pagesHeld = 4
)

// A keyspace is the keys of one type that fit a pattern.
type keyspace struct {
	server
	pattern contract.Template
	keyType string
	buffer  int64
}

// An entry is one key. It has text or, if it is a hash, each field's name and value in turn.
type entry struct {
	name, text string
	hash       []any
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`)

func (k *keyspace) glob() string {
	var parts []string
	for _, literal := range k.pattern.Literals {
		parts = append(parts, globEscaper.Replace(literal))
	}
	return strings.Join(parts, "*")
}

// session runs fn on one connection, so that it ends if the server restarts.
func (k *keyspace) session(ctx context.Context, fn func(*goredis.Conn) error) error {
	// The client does not watch the context while it waits for an answer.
	defer context.AfterFunc(ctx, func() { _ = k.Close() })()
	conn := k.client.Conn()
	defer conn.Close()
	err := fn(conn)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

// pages passes on the names of all keys that fit the pattern, each once.
func (k *keyspace) pages(ctx context.Context, conn *goredis.Conn, fn func(names []string) error) error {
	var seen recent
	for cursor, glob := uint64(0), k.glob(); ; {
		names, next, err := conn.Scan(ctx, cursor, glob, maxPage).Result()
		if err != nil {
			return err
		}
		if err := fn(seen.dropRepeats(names)); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}

// recent has the last names of a scan. When the server shrinks its table between two calls,
// SCAN goes back to the start of the merged bucket, and gives some of the last keys again.
type recent struct{ now, before map[string]struct{} }

func (r *recent) dropRepeats(names []string) []string {
	if r.now == nil || len(r.now) >= 4*maxPage {
		r.before, r.now = r.now, make(map[string]struct{}, 5*maxPage)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		_, inNow := r.now[name]
		_, inBefore := r.before[name]
		r.now[name] = struct{}{}
		return inNow || inBefore
	})
}

var errTypeFound = errors.New("the type is known")

// findType takes the type of the first string or hash. It leaves it empty if there is neither.
func (k *keyspace) findType(ctx context.Context) error {
	err := k.session(ctx, func(conn *goredis.Conn) error {
		return k.pages(ctx, conn, func(names []string) error {
			types, err := readTypes(ctx, conn, names)
			if len(types) == 0 {
				return err
			}
			k.keyType = types[0]
			return errTypeFound
		})
	})
	if errors.Is(err, errTypeFound) {
		return nil
	}
	return err
}

// readTypes returns the type of each key that is a string or a hash.
func readTypes(ctx context.Context, conn *goredis.Conn, names []string) (types []string, _ error) {
	pipe := conn.Pipeline()
	for _, name := range names {
		pipe.Type(ctx, name)
	}
	replies, err := pipe.Exec(ctx)
	if err != nil {
		return nil, err
	}
	for _, reply := range replies {
		if t := reply.(*goredis.StatusCmd).Val(); t == stringType || t == hashType {
			types = append(types, t)
		}
	}
	return types, nil
}

// scan asks for the next page while fn takes the last, so that the server and the drill work at the same time.
func (k *keyspace) scan(ctx context.Context, fn func(entry) error) error {
	pages, stop, fetched := make(chan []entry, pagesHeld-2), make(chan struct{}), make(chan error, 1)
	send := func(page []entry) error {
		select {
		case pages <- page:
			return nil
		case <-stop:
			return io.EOF
		}
	}
	go func() {
		defer close(pages)
		fetched <- k.session(ctx, func(conn *goredis.Conn) error {
			r := reader{k, conn, firstPage}
			return k.pages(ctx, conn, func(names []string) error { return r.read(ctx, names, send) })
		})
	}()
	for page := range pages {
		if err := each(page, fn); err != nil {
			close(stop)
			return cmp.Or(err, <-fetched)
		}
	}
	return <-fetched
}

func (k *keyspace) lookup(ctx context.Context, names []string, fn func(entry) error) error {
	return k.session(ctx, func(conn *goredis.Conn) error {
		r := reader{k, conn, firstPage}
		return r.read(ctx, names, func(page []entry) error { return each(page, fn) })
	})
}

func each(page []entry, fn func(entry) error) error {
	for _, e := range page {
		if err := fn(e); err != nil {
			return err
		}
	}
	return nil
}
