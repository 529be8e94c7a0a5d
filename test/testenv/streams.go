package testenv

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
)

var (
	//go:embed testdata/streams-app/pom.xml
	streamsPOM string
	//go:embed testdata/streams-app/Counter.java
	streamsSource []byte
)

// StreamsApp builds a small Kafka Streams app in dir, on the given version of Kafka,
// and returns the command line that runs it. It prints "state STATE" at each change
// of state, and exits with 0 after ERROR. Streams' own settings can be appended as
// name=value, and so can these:
//
//	input=TOPIC    what it reads
//	store=NAME     count by key in this store, and print "count KEY N"; without it the app has no state
//	global=TOPIC   also read this topic as a global table
func StreamsApp(version, dir string) ([]string, error) {
	jars, err := resolve(streamsPOM, version)
	if err != nil {
		return nil, err
	}
	source := filepath.Join(dir, "Counter.java")
	if err := os.WriteFile(source, streamsSource, 0o600); err != nil {
		return nil, err
	}
	if err := run(exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-cp", jars, source)); err != nil {
		return nil, err
	}
	return []string{
		"java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
		"-cp", dir + string(os.PathListSeparator) + jars, "Counter",
	}, nil
}

// ResetStreams returns a command that runs kafka-streams-application-reset against the node.
func (k *Kafka) ResetStreams(args ...string) *exec.Cmd {
	return k.Java("org.apache.kafka.tools.StreamsResetter", append([]string{"--bootstrap-server", k.Addr}, args...)...)
}

// WantsKcat reports whether TEST_KCAT asks for the tests that run kcat, which is built on librdkafka.
func WantsKcat() bool { return os.Getenv("TEST_KCAT") != "" }
