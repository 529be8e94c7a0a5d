package clientconf

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestARegistrysAnswerIsLimited(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 32<<20+1)) }))
	defer server.Close()
	answer, err := (&http.Client{Transport: bounded{server.Client().Transport}}).Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if _, err := io.Copy(io.Discard, answer.Body); !errors.As(err, new(*http.MaxBytesError)) {
		t.Error(err)
	}
}
