package opensearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	scrollPath = "/_search/scroll"
	// keepAlive is how long a scroll waits for the next request. It lets a whole page be read at --rate 1.
	keepAlive = "20m"
	maxPage   = 1000
)

type object = map[string]any

type hit struct {
	ID     string          `json:"_id"`
	Source json.RawMessage `json:"_source"`
}

// A page is one answer to a search.
type page struct {
	ScrollID string `json:"_scroll_id"`
	TimedOut bool   `json:"timed_out"`
	Shards   struct {
		Total, Successful int
	} `json:"_shards"`
	Hits struct {
		Total *struct{ Value int64 }
		Hits  []hit
	}
}

// partial finds the answer that has the status 200, and lacks some shards' documents.
func (p page) partial() error {
	switch {
	case p.Hits.Total == nil:
		return errors.New("the server answered, but not with a search result")
	case p.TimedOut:
		return errors.New("the search timed out on the server")
	case p.Shards.Successful < p.Shards.Total:
		return fmt.Errorf("only %d of %d shards answered", p.Shards.Successful, p.Shards.Total)
	}
	return nil
}

func (x *index) searchPath() string {
	return "/" + url.PathEscape(x.name) + "/_search?allow_no_indices=false&allow_partial_search_results=false"
}

// scroll passes on all documents that match, as they were when it began. Both engines have scrolls, and their points in time differ.
func (x *index) scroll(ctx context.Context, query any, fn func(hit) error) error {
	path := x.searchPath() + "&scroll=" + keepAlive
	body := object{"query": query, "size": x.pageSize, "sort": []string{"_doc"}, "track_total_hits": true}
	var id string
	defer func() { x.endScroll(ctx, id) }()
	for read, total := int64(0), int64(-1); read != total; {
		var p page
		_, err := x.ask(ctx, http.MethodPost, path, body, &p)
		id = cmp.Or(p.ScrollID, id)
		if err = cmp.Or(err, p.partial()); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if total < 0 {
			total = p.Hits.Total.Value
		}
		if len(p.Hits.Hits) == 0 && read != total {
			return fmt.Errorf("the search gave %d of its %d documents", read, total)
		}
		for _, h := range p.Hits.Hits {
			if err := fn(h); err != nil {
				return err
			}
		}
		read += int64(len(p.Hits.Hits))
		path, body = scrollPath, object{"scroll": keepAlive, "scroll_id": id}
	}
	return nil
}

// endScroll frees the server's segments early. If it fails, they go after keepAlive.
func (x *index) endScroll(ctx context.Context, id string) {
	if id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, _ = x.ask(ctx, http.MethodDelete, scrollPath, object{"scroll_id": []string{id}}, &struct{}{})
}
