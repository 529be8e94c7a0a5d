package demo

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kgo"
	_ "modernc.org/sqlite" // the demo's database

	"github.com/topicguard/topicguard/internal/kafka/partitioner"
)

const preferences = "customer-preference"

// publishPreferences fills the database and the topic alike, and then makes five everyday mistakes.
func (s *shop) publishPreferences(ctx context.Context) error {
	var records []*kgo.Record
	publish := func(client, email string, value []byte) {
		partition := partitioner.Named(client).Place([]byte(email), s.contract.Topic(preferences).Partitions.Value)
		records = append(records, &kgo.Record{Topic: preferences, Partition: partition, Key: []byte(email), Value: value})
	}
	statements := "create table preference (email text primary key, language text, newsletter boolean); begin;"
	insert := func(email, publishedAs string) {
		statements += fmt.Sprintf("insert into preference values ('%s', 'en', true);", email)
		publish("murmur2", publishedAs, []byte(`{"language":"en","newsletter":true}`))
	}
	remove := func(email string) { statements += fmt.Sprintf("delete from preference where email = '%s';", email) }
	customer := func(n int) string { return fmt.Sprintf("c%d@example.com", n) }
	for n := range 1000 {
		insert(customer(n), customer(n))
	}
	for n := 900; n < 950; n++ { // deletes that went well
		remove(customer(n))
		publish("murmur2", customer(n), nil)
	}

	remove(customer(7)) // by hand, so nothing was published
	statements += fmt.Sprintf("update preference set language = 'ko' where email = '%s';", customer(8))
	insert("ann@example.com", "Ann@example.com")
	remove(customer(9))
	publish("murmur2", customer(9), []byte("null"))
	for n := 10; n < 16; n++ { // by a script whose client places keys otherwise
		remove(customer(n))
		publish("crc32", customer(n), nil)
	}

	db, err := sql.Open("sqlite", filepath.Join(s.dir, "shop.db"))
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statements+"commit;")
	return errors.Join(err, db.Close(), s.admin.Kgo.ProduceSync(ctx, records...).FirstErr())
}
