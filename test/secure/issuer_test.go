package secure_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

var (
	encode      = base64.RawURLEncoding.EncodeToString
	tokenHeader = encode([]byte(`{"alg":"RS256","kid":"test"}`))
)

// issuer is an OAuth token endpoint. The scope "brief" gets a token that ends
// in seconds, and "elsewhere" one for another audience.
type issuer struct {
	url         string
	key         *rsa.PrivateKey
	briefTokens atomic.Int32
}

func (s *site) startIssuer(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	s.issuer = &issuer{key: key}
	server := httptest.NewTLSServer(s.issuer)
	kafkatest.AtExit(server.Close)
	s.issuer.url = server.URL + "/token"
	s.write(t, "issuer.crt",
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	s.write(t, "jwks.json",
		fmt.Sprintf(`{"keys":[{"kty":"RSA","use":"sig","alg":"RS256","kid":"test","e":"AQAB","n":%q}]}`,
			encode(key.N.Bytes())))
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, password, _ := r.BasicAuth()
	if password != loginPassword || r.FormValue("grant_type") != "client_credentials" {
		w.WriteHeader(http.StatusUnauthorized)
		// A careless server, which repeats what it was sent.
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, password)
		return
	}
	audience, lifetime := "kafka", int64(3600)
	switch r.FormValue("scope") {
	case "brief":
		lifetime = 4
		i.briefTokens.Add(1)
	case "elsewhere":
		audience = "elsewhere"
	}
	now := time.Now().Unix()
	signed := tokenHeader + "." +
		encode(fmt.Appendf(nil, `{"iss":"test","sub":%q,"aud":%q,"iat":%d,"exp":%d}`, id, audience, now, now+lifetime))
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, i.key, crypto.SHA256, digest[:])
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprintf(w, `{"access_token":"%s.%s","token_type":"Bearer","expires_in":%d}`, signed, encode(signature),
		lifetime)
}
