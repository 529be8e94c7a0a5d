// Package registry fetches schemas from a Schema Registry. It never registers one.
package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/record/serde"
)

// Limits on what a topic can make the registry serve. Bytes that only look framed name a new id each.
const (
	maxSchemas    = 2000
	maxReferences = 500
)

// A Client serves one command. It is safe for concurrent use, and the nil Client is no registry.
type Client struct {
	ctx     context.Context // of the command: decoders are pure, and carry none
	timeout time.Duration
	connect func() (*sr.Client, error)
	silent  *atomic.Pointer[error] // why it did not answer for a whole timeout, which is waited out only once

	mu     sync.Mutex
	known  sync.Map // a framing.ID or a subject, and its *schema; nil for one that the registry lacks
	count  int
	failed atomic.Pointer[error]
}

type schema struct {
	serde.Schema
	id     framing.ID
	guid   string
	format contract.Format
}

// New returns a client that connects when the first schema is needed.
func New(ctx context.Context, timeout time.Duration, options func() ([]sr.ClientOpt, error)) *Client {
	return &Client{ctx: ctx, timeout: timeout, silent: new(atomic.Pointer[error]), connect: sync.OnceValues(func() (*sr.Client, error) {
		opts, err := options()
		if err != nil {
			return nil, mistake.Mark(err)
		}
		return sr.NewClient(append(opts, sr.UserAgent("topicguard"))...)
	})}
}

// Apart returns a client with limits and failures of its own, so that one topic's say nothing of the next.
func (c *Client) Apart() *Client {
	if c == nil {
		return nil
	}
	return &Client{ctx: c.ctx, timeout: c.timeout, connect: c.connect, silent: c.silent}
}

// Err returns the first failure to get a schema. After one, what did not decode says nothing of the topic.
func (c *Client) Err() error {
	if c == nil || c.failed.Load() == nil {
		return nil
	}
	return *c.failed.Load()
}

// Format returns the format of framed bytes, or "" if they do not decode.
func (c *Client) Format(data []byte) contract.Format {
	id, rest, ok := framing.Cut(data)
	if !ok || c == nil || id == (framing.ID{}) {
		return ""
	}
	s, err := c.byID(id, "")
	if err == nil {
		_, _, err = s.Decode(nil, rest)
	}
	if err != nil {
		return ""
	}
	return s.format
}

func (c *Client) byID(id framing.ID, subject string) (*schema, error) {
	type scoped struct {
		framing.ID
		context string
	}
	within := contextOf(subject)
	return c.cached(scoped{id, within}, func(ctx context.Context, api *sr.Client) (s sr.SubjectSchema, err error) {
		if id.HasGUID() {
			return api.SchemaByGUID(ctx, id.String())
		}
		s.ID = int(id.Number)
		s.Schema, err = api.SchemaByID(sr.InContext(ctx, within), s.ID)
		return s, err
	})
}

func (c *Client) latest(subject string) (*schema, error) {
	return c.cached(subject, func(ctx context.Context, api *sr.Client) (sr.SubjectSchema, error) {
		return api.SchemaByVersion(ctx, subject, -1)
	})
}

type request func(context.Context, *sr.Client) (sr.SubjectSchema, error)

func (c *Client) cached(key any, ask request) (*schema, error) {
	found, ok := c.known.Load(key)
	if !ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		if found, ok = c.known.Load(key); !ok && c.Err() == nil {
			s, err := c.compile(ask)
			if ok = err == nil || errors.Is(err, decode.ErrUnknownSchema); ok {
				found, _ = c.known.LoadOrStore(key, s)
			} else {
				c.failed.Store(new(fmt.Errorf("the Schema Registry: %w", err)))
			}
		}
	}
	switch {
	case !ok:
		return nil, c.Err()
	case found.(*schema) == nil:
		return nil, decode.ErrUnknownSchema
	}
	return found.(*schema), nil
}

var compilers = map[sr.SchemaType]struct {
	format  contract.Format
	compile func([]serde.Text) (serde.Schema, error)
}{
	sr.TypeAvro: {contract.Avro, serde.Avro}, sr.TypeProtobuf: {contract.Protobuf, serde.Protobuf}, sr.TypeJSON: {contract.JSON, serde.JSONSchema},
}

func (c *Client) compile(ask request) (*schema, error) {
	if c.count++; c.count > maxSchemas {
		return nil, fmt.Errorf("the records name more than %d schemas; check that they are framed by a registry's serializer", maxSchemas)
	}
	found, err := c.fetch(ask)
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok && answer.StatusCode == http.StatusNotFound && sr.IsNotFoundError(answer.ErrorCode) {
		return nil, decode.ErrUnknownSchema
	} else if err != nil {
		return nil, explain(err)
	}
	texts, err := c.gather(nil, "", found.Schema, map[sr.SchemaReference]bool{})
	if err != nil {
		return nil, err
	}
	s := &schema{id: framing.ID{Number: uint32(found.ID)}, guid: found.GUID, format: compilers[found.Type].format}
	if s.Schema, err = compilers[found.Type].compile(texts); err != nil {
		return nil, fmt.Errorf("schema %s cannot be read: %w", idText(found), err)
	}
	return s, nil
}

func idText(s sr.SubjectSchema) string {
	if s.ID == 0 {
		return s.GUID
	}
	return fmt.Sprint(s.ID)
}

// gather appends a schema after all that it refers to.
func (c *Client) gather(texts []serde.Text, name string, s sr.Schema, seen map[sr.SchemaReference]bool) ([]serde.Text, error) {
	for _, ref := range s.References {
		if seen[ref] {
			continue
		} else if seen[ref] = true; len(seen) > maxReferences {
			return nil, fmt.Errorf("a schema has more than %d references", maxReferences)
		}
		// A version that was deleted softly still serves the records that were written with it.
		found, err := c.fetch(func(ctx context.Context, api *sr.Client) (sr.SubjectSchema, error) {
			return api.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), ref.Subject, ref.Version)
		})
		if err != nil {
			return nil, fmt.Errorf("the reference to %s, version %d: %w", ref.Subject, ref.Version, explain(err))
		}
		if texts, err = c.gather(texts, ref.Name, found.Schema, seen); err != nil {
			return nil, err
		}
	}
	return append(texts, serde.Text{Name: name, Schema: s.Schema}), nil
}
