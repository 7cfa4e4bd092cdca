package clientconfig_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	quickRetries = "\nsasl.login.retry.backoff.ms=1\n"
	// hangUp stands for a connection that is closed without an answer.
	hangUp = 0
)

// failTwice answers with a status and no body twice, and then with a token.
func failTwice(t *testing.T, status int) (url string, requests *atomic.Int32) {
	t.Helper()
	requests = new(atomic.Int32)
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case requests.Add(1) > 2:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token":"t","expires_in":3600}`)
		case status == hangUp:
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(status)
		}
	}), requests
}

func TestTokenEndpointIsRetriedUnlessItRefuses(t *testing.T) {
	for status, want := range map[int]int32{
		hangUp: 3, 200: 3, 408: 3, 429: 3, 500: 3, 502: 3, 503: 3, 504: 3,
		307: 1, 400: 1, 401: 1, 403: 1, 404: 1, 501: 1,
	} {
		url, requests := failTwice(t, status)
		_, err := firstMessage(t, load(t, clientCredentials(url, "")+quickRetries, nil), "broker:9092")
		if requests.Load() != want || (err == nil) != (want == 3) {
			t.Errorf("status %d: %d requests and %v, want %d", status, requests.Load(), err, want)
		}
	}
}

func TestGoogleIsRetriedToo(t *testing.T) {
	url, _ := failTwice(t, http.StatusServiceUnavailable)
	useGoogleCredentials(t, fmt.Sprintf(
		`{"type":"authorized_user","client_id":"id","client_secret":"s","refresh_token":"r","token_uri":%q}`, url))
	config := load(t, googleLogin+quickRetries, env{"GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL": "ops@example.com"})
	_, err := firstMessage(t, config, "broker:9092")
	must(t, err)
}

func unavailable(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func TestTokenRetriesEnd(t *testing.T) {
	for _, limit := range []string{"backoff.ms=0", "backoff.max.ms=0", "backoff.max.ms=20"} {
		config := load(t, clientCredentials(serve(t, unavailable), "")+"\nsasl.login.retry."+limit, nil)
		_, err := firstMessage(t, config, "broker:9092")
		wantError(t, err, "answered 503 Service Unavailable")
	}
}

func TestDeadlineDuringTokenRetriesNamesTheEndpoint(t *testing.T) {
	config := load(t, clientCredentials(serve(t, unavailable), "")+"\nsasl.login.retry.backoff.max.ms=3600000", nil)
	mechanism := mechanismOf(t, config)
	ctx, closeClient := context.WithCancel(t.Context())
	defer closeClient()
	ended := make(chan error, 1)
	go func() {
		_, _, err := mechanism.Authenticate(ctx, "broker:9092")
		ended <- err
	}()
	kafkatest.Eventually(t, func() error {
		if config.Explain(context.DeadlineExceeded).Error() == context.DeadlineExceeded.Error() {
			return context.DeadlineExceeded
		}
		return nil
	})
	wantError(t, config.Explain(context.DeadlineExceeded), "token endpoint http://127.0.0.1:")
	closeClient()
	wantError(t, <-ended, "context canceled")
}
