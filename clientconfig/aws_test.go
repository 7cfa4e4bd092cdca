package clientconfig_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	mskLogin = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=AWS_MSK_IAM\n" +
		"sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler\n" +
		"sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required "
	mskOAuthLogin = oauthLogin +
		"sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler\n" +
		"sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler\n" +
		oauthJAAS
)

// isolateAWS leaves the SDK static credentials and a mock of STS, and nothing else.
func isolateAWS(t *testing.T) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_CONFIG_FILE", write(t, "config", ""))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", write(t, "credentials", fmt.Sprintf(
		"[default]\naws_access_key_id=DEFAULT\naws_secret_access_key=%s\n"+
			"[ops]\naws_access_key_id=OPS\naws_secret_access_key=%[1]s\n", secret)))
	t.Setenv("AWS_ENDPOINT_URL", serve(t, func(w http.ResponseWriter, r *http.Request) {
		// The role's key id records who asked, where and how.
		_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		scope := strings.Split(credential, "/")
		id := strings.Join([]string{
			scope[0], scope[2], r.FormValue("RoleArn"), r.FormValue("RoleSessionName"), r.FormValue("ExternalId"),
		}, ",")
		fmt.Fprintf(w,
			"<AssumeRoleResponse><AssumeRoleResult><Credentials>"+
				"<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>\n"+
				"<SessionToken>session</SessionToken><Expiration>%s</Expiration>"+
				"</Credentials></AssumeRoleResult></AssumeRoleResponse>",
			id, secret, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	}))
}

// signerOf checks the signature in either form of login and returns its key id and region.
func signerOf(message string) (string, error) {
	signed := &url.URL{Scheme: "https", Path: "/"}
	query := url.Values{}
	var fields map[string]string
	if json.Unmarshal([]byte(message), &fields) == nil {
		signed.Host = fields["host"]
		for _, name := range []string{
			"Action", "X-Amz-Credential", "X-Amz-Date", "X-Amz-Expires", "X-Amz-Security-Token", "X-Amz-Signature",
		} {
			query.Set(name, fields[strings.ToLower(name)])
		}
	} else {
		decoded, err := base64.RawURLEncoding.DecodeString(
			strings.Trim(strings.TrimPrefix(message, "n,,\x01auth=Bearer "), "\x01"))
		if err != nil {
			return "", err
		}
		signed, err = url.Parse(string(decoded))
		if err != nil {
			return "", err
		}
		query = signed.Query()
	}
	scope := strings.Split(query.Get("X-Amz-Credential"), "/")
	at, err := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	if err != nil || len(scope) != 5 {
		return "", fmt.Errorf("not a signed login: %q", message)
	}
	signed.RawQuery = url.Values{"Action": {"kafka-cluster:Connect"}, "X-Amz-Expires": query["X-Amz-Expires"]}.Encode()
	keys := aws.Credentials{
		AccessKeyID:     scope[0],
		SecretAccessKey: secret,
		SessionToken:    query.Get("X-Amz-Security-Token"),
	}
	const emptyPayload = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	request := &http.Request{Method: http.MethodGet, URL: signed, Header: http.Header{}}
	expected, _, err := v4.NewSigner().PresignHTTP(context.Background(), keys, request, emptyPayload, "kafka-cluster",
		scope[2], at)
	if err != nil || !strings.HasSuffix(expected, "X-Amz-Signature="+query.Get("X-Amz-Signature")) {
		return "", fmt.Errorf("wrong signature in %q", message)
	}
	return scope[0] + " in " + scope[2], nil
}

// mockMSK is a broker that admits only logins signed by want.
func mockMSK(t *testing.T, want string) string {
	t.Helper()
	cluster := startBroker(t)
	cluster.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return request.ResponseKind(), nil, true
	})
	cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		message := string(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes)
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		if got, err := signerOf(message); got != want {
			response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new(fmt.Sprintln(got, err))
		} else if strings.HasPrefix(message, "{") {
			response.SASLAuthBytes = []byte(`{"version":"2020_10_22"}`)
		}
		return response, nil, true
	})
	return cluster.ListenAddrs()[0]
}

func TestMSK(t *testing.T) {
	isolateAWS(t)
	for _, login := range []string{mskLogin, mskOAuthLogin} {
		for options, want := range map[string]string{
			``:                     "DEFAULT",
			`awsProfileName="ops"`: "OPS",
			`awsRoleArn="role" awsRoleSessionName="me" awsRoleExternalId="ext" ` +
				`awsStsRegion="us-west-2"`: "DEFAULT,us-west-2,role,me,ext",
			`awsRoleArn="role" awsRoleAccessKeyId="GIVEN" ` +
				`awsRoleSecretAccessKey="x"`: "GIVEN,eu-west-1,role,aws-msk-iam-auth,",
		} {
			config := load(t, login+options+";", nil)
			if err := connect(t, config, mockMSK(t, want+" in eu-west-1")); err != nil || len(config.Warnings) > 0 {
				t.Errorf("%s: %v, %v", options, err, config.Warnings)
			}
		}
		wantError(t, connect(t, load(t, login+";", nil), mockMSK(t, "someone else")), "the broker refused")
	}
}

func TestMSKChoosesTheIdentityAsJavaDoesAndSaysSo(t *testing.T) {
	isolateAWS(t)
	t.Setenv("AWS_CONFIG_FILE",
		write(t, "config", "[profile bare]\nregion=us-east-2\n[profile broken]\ncredential_process=false\n"))
	for _, c := range []struct{ options, identity, warning string }{
		{`awsProfileName="ops" awsRoleArn="role"`, "OPS", "awsRoleArn is not used"},
		{`awsProfileName="missing" awsRoleArn="role"`, "DEFAULT,eu-west-1,role,aws-msk-iam-auth,",
			"assuming awsRoleArn instead"},
		{`awsProfileName="missing"`, "DEFAULT", "using the default AWS credentials"},
		{`awsProfileName="bare"`, "DEFAULT", "using the default AWS credentials"},
	} {
		config := load(t, mskLogin+c.options+";", nil)
		if err := connect(t, config, mockMSK(t, c.identity+" in eu-west-1")); err != nil ||
			!strings.Contains(fmt.Sprint(config.Warnings), c.warning) {
			t.Errorf("%s: %v, %v", c.options, err, config.Warnings)
		}
	}
	_, err := tryLoad(t, mskLogin+`awsProfileName="missing" awsAddDefaultProviders="false";`, nil)
	wantError(t, err, "awsAddDefaultProviders is off")
	_, err = firstMessage(t, load(t, mskLogin+`awsProfileName="broken";`, nil), "broker:9098")
	wantError(t, err, "Java would go on as another identity")
}

func TestMSKRegion(t *testing.T) {
	isolateAWS(t)
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_CONFIG_FILE", write(t, "config", "[default]\nregion=ca-central-1\n[profile ops]\nregion=us-east-2\n"))
	for _, c := range []struct{ login, host, jvm, want string }{
		{mskLogin, "b-1.demo.abc123.c2.kafka.ap-south-1.amazonaws.com", "", "ap-south-1"},
		{mskOAuthLogin, "b-1.demo.abc123.c2.kafka.ap-south-1.amazonaws.com", "", "ap-south-1"},
		{mskLogin, "kafka-us-gov-west-1.example", "", "us-gov-west-1"},
		{mskOAuthLogin, "kafka-us-gov-west-1.example", "", "ca-central-1"},
		{mskLogin, "kafka-west-1.example", "", "ca-central-1"},
		{mskLogin, "kafka.example", "-Daws.region=sa-east-1", "sa-east-1"},
	} {
		// Only the message is made here: nothing is sent to these hosts.
		message, err := firstMessage(t, load(t, c.login+`awsProfileName="ops";`, env{"KAFKA_OPTS": c.jvm}),
			c.host+":9098")
		must(t, err)
		if got, err := signerOf(message); got != "OPS in "+c.want {
			t.Errorf("%s: signed by %s, %v; want %s", c.host, got, err, c.want)
		}
	}
}
