package sourcetest

import (
	"testing"

	"github.com/topicguard/topicguard/test/testenv"
)

// Store starts a server for one test, and skips the test unless TEST_DATABASES names it.
func Store(t *testing.T, name string, start func() (*testenv.Store, error)) *testenv.Store {
	if !testenv.Wants(name) {
		t.Skip("TEST_DATABASES does not name " + name)
	}
	server, err := start()
	Must(t, err)
	t.Cleanup(server.Close)
	return server
}
