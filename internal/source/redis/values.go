package redis

import (
	"cmp"
	"context"
	"errors"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"github.com/topicguard/topicguard/internal/base/mistake"
)

// A reader reads values, as many at once as have lately fitted the buffer.
type reader struct {
	*keyspace
	conn *goredis.Conn
	page int
}

func (r *reader) read(ctx context.Context, names []string, fn func([]entry) error) error {
	get := r.getStrings
	if r.keyType == hashType {
		get = r.getHashes
	}
	for len(names) > 0 {
		page := names[:min(len(names), r.page)]
		names = names[len(page):]
		entries, absent, err := get(ctx, page)
		if err == nil {
			err = r.refuseOtherType(ctx, absent)
		}
		if err != nil {
			return err
		}
		size := int64(1)
		for _, e := range entries {
			size += e.size()
		}
		if err := fn(entries); err != nil {
			return err
		}
		fitting := cmp.Or(r.buffer, defaultBuffer) / pagesHeld * int64(len(page)) / size
		r.page = int(max(1, min(fitting, 2*int64(r.page), maxPage)))
	}
	return nil
}

func (e entry) size() int64 {
	size := len(e.text)
	for _, part := range e.hash {
		text, _ := part.(string)
		size += len(text)
	}
	return int64(size)
}

func (r *reader) getStrings(ctx context.Context, names []string) (entries []entry, absent []string, _ error) {
	values, err := r.conn.MGet(ctx, names...).Result()
	entries = make([]entry, 0, len(values))
	for i, value := range values {
		if text, ok := value.(string); ok {
			entries = append(entries, entry{name: names[i], text: text})
		} else {
			absent = append(absent, names[i])
		}
	}
	return entries, absent, err
}

func (r *reader) getHashes(ctx context.Context, names []string) (entries []entry, absent []string, _ error) {
	pipe := r.conn.Pipeline()
	for _, name := range names {
		pipe.Do(ctx, "HGETALL", name)
	}
	replies, err := pipe.Exec(ctx)
	if err != nil && !isWrongType(err) {
		return nil, nil, err
	}
	for i, reply := range replies {
		hash, err := reply.(*goredis.Cmd).Slice()
		switch {
		case err != nil && !isWrongType(err):
			return nil, nil, err
		case len(hash) == 0:
			absent = append(absent, names[i])
		default:
			entries = append(entries, entry{name: names[i], hash: hash})
		}
	}
	return entries, absent, nil
}

func isWrongType(err error) bool { return goredis.HasErrorPrefix(err, "WRONGTYPE") }

// refuseOtherType looks at keys that gave no value. To pass over half of a store could hide its stale keys.
func (r *reader) refuseOtherType(ctx context.Context, names []string) error {
	types, err := readTypes(ctx, r.conn, names)
	switch {
	case !slices.ContainsFunc(types, func(t string) bool { return t != cmp.Or(r.keyType, stringType) }):
		return err
	case r.keyType == "":
		return errors.New("the store was empty at first, and is being filled; run again")
	}
	return mistake.Errorf("both strings and hashes fit the pattern %s; narrow keys to one of the two", r.pattern)
}
