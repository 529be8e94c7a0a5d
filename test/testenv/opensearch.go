package testenv

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

const openSearchSettings = `discovery.type: single-node
network.host: 127.0.0.1
http.port: %s
transport.port: %s
cluster.routing.allocation.disk.threshold_enabled: false
`

const openSearchLogging = `appender.console.type = Console
appender.console.name = console
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
`

// StartOpenSearch starts the OpenSearch whose script is on the PATH. It has no security plugin.
func StartOpenSearch() (*Store, error) { return startStore(openSearchCommand, openSearchReady) }

// openSearchCommand makes a home with the one module that serves HTTP, which starts far sooner than all of them.
func openSearchCommand(s *Store) (*exec.Cmd, error) {
	script, err := exec.LookPath("opensearch")
	if err == nil {
		script, err = filepath.EvalSymlinks(script)
	}
	if err != nil {
		return nil, err
	}
	installed := filepath.Dir(filepath.Dir(script))
	// The server refuses to run as root, and another user may not reach the installed files.
	for _, dir := range []string{"lib", "modules/transport-netty4"} {
		err = errors.Join(err, os.CopyFS(s.path(dir), os.DirFS(filepath.Join(installed, dir))))
	}
	settings := fmt.Sprintf(openSearchSettings, portOf(s.Addr), portOf(FreeAddr()))
	err = errors.Join(err,
		os.Mkdir(s.path("plugins"), 0o755), os.Mkdir(s.path("config"), 0o755),
		os.WriteFile(s.path("config/opensearch.yml"), []byte(settings), 0o644),
		os.WriteFile(s.path("config/log4j2.properties"), []byte(openSearchLogging), 0o644),
		giveToServer(s.dir), giveToServer(s.path("config")),
	)
	cmd := exec.Command("java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.security.manager=allow",
		"-Djava.io.tmpdir="+s.dir, "-Dlog4j2.disable.jmx=true", "-Dopensearch.path.home="+s.dir, "-Dopensearch.path.conf="+s.path("config"),
		"-Dopensearch.distribution.type=tar", "-cp", s.path("lib/*"), "org.opensearch.bootstrap.OpenSearch")
	runAsServer(cmd)
	return cmd, err
}

func openSearchReady(ctx context.Context, s *Store) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.Addr+"/_cluster/health?wait_for_status=green", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
