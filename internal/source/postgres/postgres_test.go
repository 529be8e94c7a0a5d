package postgres_test

import (
	"testing"

	"github.com/topicguard/topicguard/test/sourcetest"
	"github.com/topicguard/topicguard/test/testenv"
)

func TestConformance(t *testing.T) {
	server := sourcetest.Server(t, "postgres", testenv.StartPostgres)
	sourcetest.Run(t, sourcetest.Table(server.DB, server.URL, "$1, $2, $3"))
}
