package testenv

import (
	"embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

//go:embed testdata/spring-app
var springSource embed.FS

var (
	springDir   string
	buildSpring = sync.OnceValues(compileSpring)
)

// WantsSpring reports whether TEST_SPRING asks for the tests that run the Spring app.
func WantsSpring() bool { return os.Getenv("TEST_SPRING") != "" }

// SpringApp builds a small Spring Boot app, once per test binary, and returns
// the command line that runs it. It declares orders, payments and customers, and
// reads orders as the group billing. These can be appended, here with their defaults:
//
//	--spring.kafka.bootstrap-servers=HOST:PORT
//	--shop.prefix=                    put before every topic and the group
//	--shop.owner=true                 false declares nothing
//	--shop.consumer=true              false reads nothing, and exits once it has declared
//	--shop.retention=7d               of orders
//	--shop.replicas=1
//	--shop.session-timeout-ms=45000   heartbeats are 500ms apart
func SpringApp() ([]string, error) {
	args, err := buildSpring()
	return slices.Clone(args), err
}

// RemoveSpringApp removes the build, if there is one. It is for the end of TestMain.
func RemoveSpringApp() {
	_ = os.RemoveAll(springDir) // a leftover temporary folder fails no test
}

func compileSpring() (args []string, err error) {
	source, err := fs.Sub(springSource, "testdata/spring-app")
	if err != nil {
		return nil, err
	}
	if springDir, err = os.MkdirTemp("", "topicguard-spring-"); err != nil {
		return nil, err
	}
	if err := os.CopyFS(springDir, source); err != nil {
		return nil, err
	}
	out := filepath.Join(springDir, "classpath")
	if err := run(exec.Command("mvn", "-B", "-q", "-f", filepath.Join(springDir, "pom.xml"), "-Dmdep.outputFile="+out,
		"compile", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath")); err != nil {
		return nil, err
	}
	jars, err := os.ReadFile(out)
	if err != nil {
		return nil, err
	}
	classpath := filepath.Join(springDir, "target", "classes") + string(os.PathListSeparator) + strings.TrimSpace(string(jars))
	return []string{"java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classpath, "shop.Shop"}, nil
}
