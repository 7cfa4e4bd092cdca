package clientconfig_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	oauthLogin   = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\n"
	oauthJAAS    = "sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
	kafkaHandler = "sasl.login.callback.handler.class=" +
		"org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler\n"
	strimziHandler = "sasl.login.callback.handler.class=" +
		"io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler\n"
	endpointKey = "sasl.oauthbearer.token.endpoint.url="
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// echoToken issues a token that spells out the request.
func echoToken(w http.ResponseWriter, r *http.Request) {
	id, password, _ := r.BasicAuth()
	fmt.Fprintf(w, `{"access_token":"%s|%s|%s|%s|%s"}`, r.FormValue("grant_type"), id, password, r.FormValue("scope"),
		r.FormValue("audience"))
}

func TestOAuthForms(t *testing.T) {
	url := serve(t, echoToken)
	kafka := oauthLogin + kafkaHandler + endpointKey + url + "\n"
	for name, c := range map[string]struct{ text, want string }{
		"Kafka": {
			kafka + oauthJAAS + `clientId="id" clientSecret="a+b" scope="x y" extension_logicalCluster="lkc-1";`,
			"client_credentials|id|a+b|x y|\x01logicalCluster=lkc-1",
		},
		"Kafka 4.1 keys, URL-encoded": {
			kafka + oauthJAAS + ";\nsasl.oauthbearer.client.credentials.client.id=id\n" +
				"sasl.oauthbearer.client.credentials.client.secret=a+b\nsasl.oauthbearer.header.urlencode=true",
			"client_credentials|id|a%2Bb||",
		},
		"librdkafka": {
			oauthLogin + endpointKey + url + "\nsasl.oauthbearer.method=oidc\nsasl.oauthbearer.client.id=id\n" +
				"sasl.oauthbearer.client.secret=s\nsasl.oauthbearer.scope=x\nsasl.oauthbearer.extensions=a=1,b=2",
			"client_credentials|id|s|x|\x01a=1\x01b=2",
		},
		"Strimzi": {
			oauthLogin + strimziHandler + oauthJAAS + `oauth.token.endpoint.uri="` + url + `" ` +
				`oauth.client.id="id" oauth.audience="kafka" oauth.sasl.extension.a="1";`,
			"client_credentials|id|from-env||kafka\x01a=1",
		},
		"Strimzi with a token": {oauthLogin + strimziHandler + oauthJAAS + `oauth.access.token="given";`, "given"},
	} {
		config := load(t, c.text, env{"OAUTH_CLIENT_SECRET": "from-env"})
		if got, err := firstMessage(t, config, "broker:9092"); got != "n,,\x01auth=Bearer "+c.want+"\x01\x01" ||
			len(config.Warnings) > 0 {
			t.Errorf("%s: sent %q, %v, %v", name, got, err, config.Warnings)
		}
	}
}

func clientCredentials(url, options string) string {
	return oauthLogin + kafkaHandler + endpointKey + url + "\n" +
		oauthJAAS + `clientId="id" clientSecret="` + secret + `" ` + options + ";"
}

func TestTokenIsKeptOnlyWhileItIsFresh(t *testing.T) {
	for answer, want := range map[string]int32{
		`{"access_token":"t","expires_in":3600}`:   1,
		`{"access_token":"t","expires_in":"3600"}`: 1,
		`{"access_token":"t"}`:                     3,
		// The token's own claim, {"exp":1}, outweighs expires_in.
		`{"access_token":"e30.eyJleHAiOjF9.c2ln","expires_in":3600}`: 3,
	} {
		var requests atomic.Int32
		config := load(t, clientCredentials(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			fmt.Fprint(w, answer)
		}), ""), nil)
		if requests.Load() != 0 {
			t.Error("Load asked for a token")
		}
		for range 3 {
			_, err := firstMessage(t, config, "broker:9092")
			must(t, err)
		}
		if got := requests.Load(); got != want {
			t.Errorf("%s: %d requests for three logins, want %d", answer, got, want)
		}
	}
}

func TestTokenFileIsReadAtEachLogin(t *testing.T) {
	path := write(t, "token", "")
	config := load(t, oauthLogin+kafkaHandler+endpointKey+"file://"+path, nil)
	for _, token := range []string{"first", "second"} {
		must(t, os.WriteFile(path, []byte(token+"\n"), 0o600))
		if got, err := firstMessage(t, config, "broker:9092"); !strings.Contains(got, "Bearer "+token+"\x01") {
			t.Errorf("sent %q, %v; want %s", got, err, token)
		}
	}
}

func TestTokenEndpointFailures(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error":"invalid_client","error_description":"` + secret + `"}`,
			"401 Unauthorized (invalid_client); check the client id"},
		{400, `{"error":"` + secret + `"}`, "400 Bad Request;"},
		{200, "<html>" + secret, "no access_token"},
		{307, "", "307 Temporary Redirect"},
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		_, err := firstMessage(t, load(t, clientCredentials(url+"/token?key="+secret, ""), nil), "broker:9092")
		wantError(t, err, c.want)
	}
}

func TestTokenEndpointIsVerified(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(echoToken))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	url := server.URL + "/?key=" + secret

	_, err := firstMessage(t, load(t, clientCredentials(url, ""), nil), "broker:9092")
	wantError(t, err, "unknown authority; name its authority with the JAAS option ssl.truststore.location")

	ca := write(t, "ca.pem", pemOf("CERTIFICATE", server.Certificate().Raw))
	_, err = firstMessage(t, load(t, clientCredentials(url, `ssl.truststore.location="`+ca+`"`), nil), "broker:9092")
	must(t, err)

	strimzi := oauthLogin + strimziHandler + oauthJAAS +
		`oauth.token.endpoint.uri="` + url + `" oauth.client.id="id" oauth.client.secret="s";`
	for _, variables := range []env{
		{"OAUTH_SSL_TRUSTSTORE_LOCATION": ca},
		{"oauth.ssl.truststore.location": ca},
		{"KAFKA_OPTS": "-Doauth.ssl.truststore.location=" + ca},
	} {
		if _, err := firstMessage(t, load(t, strimzi, variables), "broker:9092"); err != nil {
			t.Errorf("%v: %v", variables, err)
		}
	}
}
