package testenv

import (
	_ "embed"
	"fmt"
)

//go:embed mirror-pom.xml
var mirrorPOM string

// MirrorMaker is a client of both clusters, so its version need not be theirs.
const mirrorVersion = "3.9.1"

const mirrorSettings = `name=mirror
connector.class=org.apache.kafka.connect.mirror.MirrorSourceConnector
source.cluster.alias=main
source.cluster.bootstrap.servers=%s
target.cluster.alias=dr
target.cluster.bootstrap.servers=%s
topics=%s
replication.factor=1
offset-syncs.topic.location=target
offset-syncs.topic.replication.factor=1
sync.topic.acls.enabled=false
key.converter=org.apache.kafka.connect.converters.ByteArrayConverter
value.converter=org.apache.kafka.connect.converters.ByteArrayConverter
`

// StartMirrorMaker runs MirrorMaker 2's source connector, which copies a topic to main.TOPIC on the target.
func StartMirrorMaker(from, to *Kafka, topic string) (*Connect, error) {
	return startWorker(mirrorPOM, mirrorVersion, to, fmt.Sprintf(mirrorSettings, from.Addr, to.Addr, topic))
}
