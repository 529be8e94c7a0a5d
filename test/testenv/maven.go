package testenv

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

//go:embed kafka-pom.xml
var kafkaPOM string

var (
	classpathMu sync.Mutex
	classpaths  = map[[2]string]string{}
)

// kafkaClasspath has the broker and its tools.
func kafkaClasspath(version string) (string, error) { return resolve(kafkaPOM, version) }

// resolve has Maven fetch a project's jars for a version of Kafka, once per test binary.
func resolve(project, version string) (string, error) {
	classpathMu.Lock()
	defer classpathMu.Unlock()
	id := [2]string{project, version}
	if cp, ok := classpaths[id]; ok {
		return cp, nil
	}
	dir, err := os.MkdirTemp("", "topicguard-maven-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	pom, out := filepath.Join(dir, "pom.xml"), filepath.Join(dir, "classpath")
	if err := os.WriteFile(pom, []byte(project), 0o600); err != nil {
		return "", err
	}
	if err := run(exec.Command("mvn", "-B", "-q", "-f", pom, "-Dkafka.version="+version, "-Dmdep.outputFile="+out,
		"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath")); err != nil {
		return "", err
	}
	text, err := os.ReadFile(out)
	if err != nil {
		return "", err
	}
	// A second binding would put SLF4J's complaint into every tool's output.
	jars := slices.DeleteFunc(filepath.SplitList(strings.TrimSpace(string(text))), func(jar string) bool {
		return strings.Contains(jar, "slf4j-reload4j") || strings.Contains(jar, "log4j-slf4j")
	})
	classpaths[id] = strings.Join(jars, string(os.PathListSeparator))
	return classpaths[id], nil
}
