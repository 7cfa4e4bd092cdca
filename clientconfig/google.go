package clientconfig

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"cloud.google.com/go/compute/metadata"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const (
	googleHandler           = "com.google.cloud.hosted.kafka.auth.GcpLoginCallbackHandler"
	googlePrincipalVariable = "GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL"
	googleRemedy            = "set GOOGLE_APPLICATION_CREDENTIALS, or run gcloud auth application-default login"
)

// googleTokens logs in to Google's managed Kafka with the application default credentials.
func googleTokens(s *settings) tokenSource {
	principal, cache := s.getenv(googlePrincipalVariable), new(tokenCache)
	fetch := s.retryTokens(func(ctx context.Context) (string, time.Duration, error) {
		return googleToken(ctx, principal)
	})
	return func(ctx context.Context) (string, error) { return cache.get(ctx, fetch) }
}

// googleToken wraps an access token in the shape of a JWT, as the service expects.
func googleToken(ctx context.Context, principal string) (string, time.Duration, error) {
	transport := &statusOnly{RoundTripper: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: defaultTokenTimeout, Transport: transport})
	found, err := google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		// The library's error is dropped: it quotes the variable, where people paste the key itself.
		return "", 0, errors.New("no readable Google credentials; " + googleRemedy)
	}
	access, err := found.TokenSource.Token()
	if err != nil {
		return "", 0, transientIf(transport.transient, fmt.Errorf("no token from Google: %w", withoutURL(err)))
	}
	if principal == "" {
		principal = googleAccount(ctx, found, access)
	}
	if principal == "" {
		return "", 0, errors.New("the Google credentials name no account; set " + googlePrincipalVariable)
	}
	payload := claims{"sub": principal, "scope": "kafka", "iat": time.Now().Unix(), "exp": access.Expiry.Unix()}
	token, err := compactToken(`{"typ":"JWT","alg":"GOOG_OAUTH2_TOKEN"}`, payload, access.AccessToken)
	return token, time.Until(access.Expiry), err
}

// googleAccount returns the email address that the credentials stand for, or "".
func googleAccount(ctx context.Context, found *google.Credentials, access *oauth2.Token) string {
	if len(found.JSON) == 0 { // the machine's own account
		email, _ := metadata.EmailWithContext(ctx, "default")
		return email
	}
	var account struct {
		Service       string `json:"client_email"`
		Impersonation string `json:"service_account_impersonation_url"`
		User          string `json:"email"`
	}
	// What cannot be read leaves the fields empty.
	_ = json.Unmarshal(found.JSON, &account)
	if account.Impersonation != "" {
		return strings.TrimSuffix(path.Base(account.Impersonation), ":generateAccessToken")
	}
	identity, _ := access.Extra("id_token").(string)
	if parts := strings.Split(identity, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &account)
	}
	return cmp.Or(account.Service, account.User)
}

// statusOnly ends a request that did not succeed. The library would follow a
// redirect, or quote the answer, which may echo a secret.
type statusOnly struct {
	http.RoundTripper
	// transient says whether the last request is worth repeating. The library keeps only the text of its error.
	transient bool
}

func (t *statusOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	t.transient = isTransientFault(err) || err == nil && isTransientStatus(response.StatusCode)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	_ = response.Body.Close()
	if t.transient {
		return nil, fmt.Errorf("%s answered with status %d", request.URL.Host, response.StatusCode)
	}
	return nil, fmt.Errorf("%s refused with status %d; %s", request.URL.Host, response.StatusCode, googleRemedy)
}
