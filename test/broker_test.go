package test

import (
	"context"
	"encoding/binary"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These helpers use kadm and plain requests, so that the product is not its own witness.

func (w *world) client(opts ...kgo.Opt) *kgo.Client {
	cl, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(w.addr), kgo.MetadataMinAge(10 * time.Millisecond)}, opts...)...)
	w.must(err)
	w.Cleanup(cl.Close)
	return cl
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("gave up waiting until " + what)
		}
	}
}

// create makes a topic with configs given as key=value, and waits until it shows.
func (w *world) create(topic string, partitions int32, configs ...string) {
	w.Helper()
	set := map[string]*string{}
	for _, pair := range configs {
		key, value, _ := strings.Cut(pair, "=")
		set[key] = &value
	}
	_, err := w.admin.CreateTopic(w.Context(), partitions, 1, set, w.name(topic))
	w.must(err)
	w.eventually(topic+" exists", func() bool { return w.partitions(topic) == int(partitions) })
}

func (w *world) grow(topic string, partitions int) {
	w.Helper()
	resp, err := w.admin.UpdatePartitions(w.Context(), partitions, w.name(topic))
	w.must(errors.Join(err, resp.Error()))
	w.eventually(topic+" has grown", func() bool { return w.partitions(topic) == partitions })
}

func (w *world) describe(autoCreate bool, topics ...string) []kmsg.MetadataResponseTopic {
	req := kmsg.NewPtrMetadataRequest()
	req.AllowAutoTopicCreation = autoCreate
	for _, topic := range topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: new(w.name(topic))})
	}
	cl, err := kgo.NewClient(kgo.SeedBrokers(w.addr))
	w.must(err)
	defer cl.Close()
	resp, err := req.RequestWith(context.Background(), cl)
	w.must(err)
	return resp.Topics
}

// partitions is 0 for a topic that does not exist.
func (w *world) partitions(topic string) int { return len(w.describe(false, topic)[0].Partitions) }

// overrides returns the keys set on a topic itself.
func (w *world) overrides(topic string) map[string]string {
	resp, err := w.admin.DescribeTopicConfigs(w.Context(), w.name(topic))
	w.must(err)
	set := map[string]string{}
	for _, config := range resp[0].Configs {
		if config.Source == kmsg.ConfigSourceDynamicTopicConfig {
			set[config.Key] = config.MaybeValue()
		}
	}
	return set
}

func (w *world) deleteTopics() {
	cl, err := kgo.NewClient(kgo.SeedBrokers(w.addr))
	w.must(err)
	defer cl.Close()
	var names []string
	for _, t := range w.describe(false) {
		if strings.HasPrefix(*t.Topic, w.prefix) {
			names = append(names, *t.Topic)
		}
	}
	_, _ = kadm.NewClient(cl).DeleteTopics(context.Background(), names...) // only to keep the shared broker small
}

// fill writes n records of 100 bytes and the given age to partition 0.
func (w *world) fill(topic string, n int, age time.Duration) {
	w.Helper()
	var records []*kgo.Record
	for range n {
		records = append(records, &kgo.Record{Topic: w.name(topic), Key: []byte("k"), Value: make([]byte, 100), Timestamp: time.Now().Add(-age)})
	}
	cl := w.client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	w.must(cl.ProduceSync(w.Context(), records...).FirstErr())
}

// join starts a consumer that never commits, and waits until it is given partitions.
func (w *world) join(group, topic string, opts ...kgo.Opt) *kgo.Client {
	w.Helper()
	joined := make(chan struct{}, 100)
	cl := w.client(append([]kgo.Opt{
		kgo.ConsumerGroup(w.name(group)), kgo.ConsumeTopics(w.name(topic)), kgo.DisableAutoCommit(),
		kgo.MetadataMaxAge(time.Hour), kgo.FetchMaxWait(200 * time.Millisecond), kgo.HeartbeatInterval(200 * time.Millisecond),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
			if len(assigned) > 0 {
				joined <- struct{}{}
			}
		}),
	}, opts...)...)
	w.eventually(group+" holds partitions", func() bool { return len(joined) > 0 })
	time.Sleep(300 * time.Millisecond) // for the client's own metadata refreshes to die down
	return cl
}

func (w *world) commit(group, topic string, offsets ...int64) {
	w.Helper()
	var all kadm.Offsets
	for p, at := range offsets {
		all.AddOffset(w.name(topic), int32(p), at, -1)
	}
	w.eventually("the commit is taken", func() bool { return w.admin.CommitAllOffsets(w.Context(), w.name(group), all) == nil })
}

// restrict leaves the test's clients only the given operations on a topic or group.
func (w *world) restrict(kind kmsg.ACLResourceType, name string, allowed ...kmsg.ACLOperation) {
	w.Helper()
	acl := kmsg.CreateACLsRequestCreation{
		ResourceType: kind, ResourceName: w.name(name), ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: "User:nobody", Host: "*", Operation: kmsg.ACLOperationAll, PermissionType: kmsg.ACLPermissionTypeAllow,
	}
	req := &kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{acl}}
	for _, acl.Operation = range allowed {
		acl.Principal = "User:ANONYMOUS"
		req.Creations = append(req.Creations, acl)
	}
	cl := w.client()
	resp, err := req.RequestWith(w.Context(), cl)
	w.must(errors.Join(err, kerr.ErrorForCode(resp.Results[0].ErrorCode)))
	w.eventually("the ACLs are in force", func() bool {
		seen, err := (&kmsg.DescribeACLsRequest{
			ResourceType: kind, ResourceName: &acl.ResourceName, ResourcePatternType: acl.ResourcePatternType,
			Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
		}).RequestWith(w.Context(), cl)
		return err == nil && len(seen.Resources) == 1 && len(seen.Resources[0].ACLs) == len(req.Creations)
	})
}

// A tap sees each request before it is sent. Its error cuts the connection.
type tap func(key kmsg.Key, request []byte) error

func (t tap) option() kgo.Opt {
	return kgo.Dialer(func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return tapped{conn, t}, nil
	})
}

type tapped struct {
	net.Conn
	tap tap
}

// errSwallow makes a tap drop the request, which then never gets an answer.
var errSwallow = errors.New("swallow")

// Write relies on franz-go writing each request whole.
func (c tapped) Write(request []byte) (int, error) {
	switch err := c.tap(kmsg.Key(binary.BigEndian.Uint16(request[4:])), request); {
	case errors.Is(err, errSwallow):
		return len(request), nil
	case err != nil:
		return 0, errors.Join(err, c.Close())
	}
	return c.Conn.Write(request)
}
