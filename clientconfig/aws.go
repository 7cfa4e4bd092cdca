package clientconfig

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
)

const (
	awsClientHandler = "software.amazon.msk.auth.iam.IAMClientCallbackHandler"
	awsOAuthHandler  = "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler"

	awsCredentialsTimeout = 10 * time.Second
)

// awsUser logs in to MSK with the AWS SDK's credentials, in either form.
type awsUser struct {
	mechanism string
	options   jaasOptions
	// At most one of profile and role is set. With neither, the default chain serves.
	profile, role string
	// region is the system property aws.region.
	region string

	mu     sync.Mutex
	config *aws.Config // loaded at the first login
}

func awsLogin(s *settings, mechanism string, options jaasOptions) (sasl.Mechanism, error) {
	s.warnOfOtherOptions(options, "aws", "ProfileName", "RoleArn", "RoleSessionName", "RoleExternalId", "StsRegion",
		"RoleAccessKeyId", "RoleSecretAccessKey", "RoleSessionToken",
		"AddDefaultProviders", "DebugCreds", "MaxRetries", "MaxBackOffTimeMs")
	if (options["awsRoleAccessKeyId"] == "") != (options["awsRoleSecretAccessKey"] == "") {
		return nil, errors.New("set both of the JAAS options awsRoleAccessKeyId and awsRoleSecretAccessKey, or neither")
	}
	for _, name := range []string{"aws.profile", "aws.accessKeyId"} {
		if property := s.systemProperty(name); property.value != "" {
			s.warn(property.key + " is ignored; use AWS_PROFILE or AWS_ACCESS_KEY_ID")
		}
	}
	user := &awsUser{mechanism: mechanism, options: options, region: s.systemProperty("aws.region").value}
	if err := user.chooseIdentity(s); err != nil {
		return nil, err
	}
	return externalLogin{mechanism, user.authenticate}, nil
}

// chooseIdentity follows the order of MSK's library: the profile, the role, the
// default chain. It chooses now, from files alone, so that it can warn.
func (u *awsUser) chooseIdentity(s *settings) error {
	profile, role := u.options["awsProfileName"], u.options["awsRoleArn"]
	useDefaults, set := u.options["awsAddDefaultProviders"]
	switch {
	case profile != "" && !lacksCredentials(profile):
		u.profile = profile
		if role != "" {
			s.warn("awsRoleArn is not used: as in Java, awsProfileName comes first; " +
				"to assume the role as that profile, name it in AWS_PROFILE instead")
		}
	case role != "":
		u.role = role
		if profile != "" {
			s.warn("the profile of awsProfileName is missing or has no credentials; " +
				"assuming awsRoleArn instead, as in Java")
		}
	case set && useDefaults != "true":
		return errors.New("awsAddDefaultProviders is off, so the login needs awsRoleArn, " +
			"or an awsProfileName that has credentials")
	case profile != "":
		s.warn("the profile of awsProfileName is missing or has no credentials; " +
			"using the default AWS credentials instead, as in Java")
	}
	return nil
}

func lacksCredentials(name string) bool {
	useFiles := func(o *awsconfig.LoadSharedConfigOptions) {
		o.ConfigFiles = []string{cmp.Or(os.Getenv("AWS_CONFIG_FILE"), awsconfig.DefaultSharedConfigFilename())}
		o.CredentialsFiles = []string{
			cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), awsconfig.DefaultSharedCredentialsFilename()),
		}
	}
	profile, err := awsconfig.LoadSharedConfigProfile(context.Background(), name, useFiles)
	if err != nil { // the login reports any other mistake
		missing, ok := errors.AsType[awsconfig.SharedConfigProfileNotExistError](err)
		return ok && missing.Profile == name
	}
	return cmp.Or(profile.Credentials.AccessKeyID, profile.RoleARN, profile.CredentialProcess, profile.SSOAccountID,
		profile.LoginSession, profile.CredentialSource) == ""
}

func (u *awsUser) authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, awsCredentialsTimeout)
	defer cancel()
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, nil, err
	}
	config, err := u.loadConfig(ctx, regionIn(host))
	if err != nil {
		return nil, nil, err
	}
	keys, err := config.Credentials.Retrieve(ctx)
	if err != nil && u.profile+u.role != "" {
		return nil, nil, fmt.Errorf("no AWS credentials: %w; Java would go on as another identity: "+
			"for that, remove awsProfileName or awsRoleArn", err)
	} else if err != nil {
		return nil, nil, fmt.Errorf("no AWS credentials: %w", err)
	}
	region := cmp.Or(u.regionFor(ctx, host), config.Region)
	if region == "" {
		return nil, nil, fmt.Errorf("cannot determine the region of %s; set AWS_REGION", address)
	}
	if u.mechanism == "AWS_MSK_IAM" {
		first, err := signedConnect(ctx, keys, host, region)
		return iamSession{}, first, err
	}
	provider := credentials.StaticCredentialsProvider{Value: keys}
	token, _, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, region, provider)
	if err != nil {
		return nil, nil, err
	}
	return oauth.Auth{Token: token}.AsMechanism().Authenticate(ctx, address)
}

func (u *awsUser) loadConfig(ctx context.Context, brokerRegion string) (*aws.Config, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.config != nil {
		return u.config, nil
	}
	choices := []func(*awsconfig.LoadOptions) error{
		awsconfig.WithLogger(logging.Nop{}),
		awsconfig.WithDefaultRegion(brokerRegion),
		awsconfig.WithSharedConfigProfile(u.profile),
	}
	if id := u.options["awsRoleAccessKeyId"]; id != "" && u.role != "" {
		secretKey, sessionToken := u.options["awsRoleSecretAccessKey"], u.options["awsRoleSessionToken"]
		static := credentials.NewStaticCredentialsProvider(id, secretKey, sessionToken)
		choices = append(choices, awsconfig.WithCredentialsProvider(static))
	}
	config, err := awsconfig.LoadDefaultConfig(ctx, choices...)
	if err != nil {
		return nil, fmt.Errorf("AWS configuration: %w", err)
	}
	if u.role != "" {
		service := sts.NewFromConfig(config, func(o *sts.Options) {
			o.Region = cmp.Or(u.options["awsStsRegion"], o.Region, "aws-global")
		})
		assumeRole := stscreds.NewAssumeRoleProvider(service, u.role, func(o *stscreds.AssumeRoleOptions) {
			// A fixed default, because MSK refuses a new login under another name.
			o.RoleSessionName = cmp.Or(u.options["awsRoleSessionName"], "aws-msk-iam-auth")
			if id := u.options["awsRoleExternalId"]; id != "" {
				o.ExternalID = &id
			}
		})
		renewEarly := func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }
		config.Credentials = aws.NewCredentialsCache(assumeRole, renewEarly)
	}
	u.config = &config
	return u.config, nil
}

// regionFor returns the region to sign for, or "". As in Java, the configured
// region is that of the default profile, whichever profile logs in.
func (u *awsUser) regionFor(ctx context.Context, host string) string {
	// Java's OAuth handler never takes the region from the host name. With OAuth, therefore, only a host name of
	// Amazon's own may overrule the settings.
	named := regionIn(host)
	isAmazonHost := strings.Contains(host, ".amazonaws.") || strings.Contains(host, ".api.aws")
	if named != "" && (u.mechanism == "AWS_MSK_IAM" || isAmazonHost) {
		return named
	}
	defaults, _ := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithLogger(logging.Nop{})) // empty after an error
	return cmp.Or(u.region, defaults.Region, named)
}

// regionIn returns the last region that a host name spells, or "".
func regionIn(host string) string {
	const pattern = `(?:eusc-[a-z]{2}|[a-z]{2}(?:-gov|-iso[a-z]?)?)` +
		`-(?:central|(?:north|south)(?:east|west)?|east|west)-\d`
	regions := regexp.MustCompile(pattern).FindAllString(strings.ToLower(host), -1)
	for _, region := range slices.Backward(regions) {
		if slices.Contains([]string{"af", "ap", "ca", "cn", "eu", "il", "me", "mx", "sa", "us"}, region[:2]) {
			return region
		}
	}
	return ""
}

// signedConnect returns the one message of AWS_MSK_IAM. franz-go's mechanism
// cannot be told a region.
func signedConnect(ctx context.Context, keys aws.Credentials, host, region string) ([]byte, error) {
	query := url.Values{"Action": {"kafka-cluster:Connect"}, "X-Amz-Expires": {"900"}}
	request := &http.Request{Method: http.MethodGet, Header: http.Header{},
		URL: &url.URL{Scheme: "https", Host: host, Path: "/", RawQuery: query.Encode()}}
	noPayload := sha256.Sum256(nil)
	payloadHash := hex.EncodeToString(noPayload[:])
	location, _, err := v4.NewSigner().PresignHTTP(ctx, keys, request, payloadHash, "kafka-cluster", region, time.Now())
	if err != nil {
		return nil, err
	}
	signed, err := url.Parse(location)
	if err != nil {
		return nil, withoutURL(err)
	}
	fields := map[string]string{"version": "2020_10_22", "host": host, "user-agent": "kgroups"}
	for name, values := range signed.Query() {
		fields[strings.ToLower(name)] = values[0]
	}
	return json.Marshal(fields)
}

type iamSession struct{}

func (iamSession) Challenge(answer []byte) (done bool, reply []byte, err error) {
	if len(answer) == 0 {
		return false, nil, errors.New("the broker's answer to the AWS_MSK_IAM login is empty")
	}
	return true, nil, nil
}
