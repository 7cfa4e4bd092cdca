package clientconfig_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

const googleLogin = oauthLogin + oauthJAAS + ";\n" +
	"sasl.login.callback.handler.class=com.google.cloud.hosted.kafka.auth.GcpLoginCallbackHandler"

// useGoogleCredentials names a file, which keeps the library from looking anywhere else.
func useGoogleCredentials(t *testing.T, content string) {
	t.Helper()
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", write(t, "credentials.json", content))
	mock := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the machine's metadata was asked for") })
	t.Setenv("GCE_METADATA_HOST", strings.TrimPrefix(mock, "http://"))
}

// tokenParts decodes the JWT in a login.
func tokenParts(t *testing.T, message string) (parts []string) {
	t.Helper()
	for part := range strings.SplitSeq(strings.Trim(strings.TrimPrefix(message, "n,,\x01auth=Bearer "), "\x01"), ".") {
		decoded, err := base64.RawURLEncoding.DecodeString(part)
		must(t, err)
		parts = append(parts, string(decoded))
	}
	return parts
}

func TestGoogle(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Header.Get("Authorization") == "Bearer of-user":
			fmt.Fprintf(w, `{"accessToken":"of-other","expireTime":%q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
		case r.FormValue("assertion") != "":
			fmt.Fprint(w, `{"access_token":"of-service","expires_in":3600}`)
		case r.FormValue("refresh_token") == "valid":
			fmt.Fprintf(w, `{"access_token":"of-user","expires_in":3600,"id_token":"e30.%s.c2ln"}`,
				base64.RawURLEncoding.EncodeToString([]byte(`{"email":"user@example.com"}`)))
		default:
			http.Error(w, secret, http.StatusBadRequest)
		}
	})
	service := fmt.Sprintf(
		`{"type":"service_account","client_email":"service@example.com","token_uri":%q,"private_key":%q}`, url,
		pemOf("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)))
	user := fmt.Sprintf(
		`{"type":"authorized_user","client_id":"id","client_secret":"s","refresh_token":"valid","token_uri":%q}`, url)
	impersonated := fmt.Sprintf(`{"type":"impersonated_service_account","source_credentials":%s,
"service_account_impersonation_url":"%s/serviceAccounts/other@example.com:generateAccessToken"}`, user, url)

	for _, c := range []struct{ file, principal, want string }{
		{service, "", "service@example.com kafka of-service"},
		{user, "", "user@example.com kafka of-user"},
		{impersonated, "", "other@example.com kafka of-other"},
		{user, "named@example.com", "named@example.com kafka of-user"},
	} {
		useGoogleCredentials(t, c.file)
		message, err := firstMessage(t, load(t, googleLogin, env{"GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL": c.principal}),
			"broker:9092")
		must(t, err)
		parts := tokenParts(t, message)
		var claims struct {
			Sub, Scope string
			Iat, Exp   int64
		}
		must(t, json.Unmarshal([]byte(parts[1]), &claims))
		if got := claims.Sub + " " + claims.Scope + " " + parts[2]; got != c.want || claims.Exp <= claims.Iat ||
			parts[0] != `{"typ":"JWT","alg":"GOOG_OAUTH2_TOKEN"}` {
			t.Errorf("sent %q, want %s", parts, c.want)
		}
	}
	for file, want := range map[string]string{
		strings.Replace(user, "valid", secret, 1):         "refused with status 400",
		strings.Replace(impersonated, "valid", secret, 1): "400",
		secret: "no readable Google credentials",
	} {
		useGoogleCredentials(t, file)
		_, err := firstMessage(t, load(t, googleLogin, nil), "broker:9092")
		wantError(t, err, want)
	}
}
