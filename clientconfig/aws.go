package clientconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"sync"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"github.com/twmb/franz-go/pkg/sasl"
	mskiam "github.com/twmb/franz-go/pkg/sasl/aws"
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

	mu     sync.Mutex
	config *aws.Config // loaded at the first login
}

func awsLogin(s *settings, mechanism string, options jaasOptions) (sasl.Mechanism, error) {
	s.warnOfOtherOptions(options, "aws", "ProfileName", "RoleArn", "RoleSessionName", "RoleExternalId", "StsRegion",
		"RoleAccessKeyId", "RoleSecretAccessKey", "RoleSessionToken", "DebugCreds", "MaxRetries", "MaxBackOffTimeMs")
	if (options["awsRoleAccessKeyId"] == "") != (options["awsRoleSecretAccessKey"] == "") {
		return nil, errors.New("set both of the JAAS options awsRoleAccessKeyId and awsRoleSecretAccessKey, or neither")
	}
	user := &awsUser{mechanism: mechanism, options: options}
	return externalLogin{mechanism, user.authenticate}, nil
}

func (u *awsUser) authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, awsCredentialsTimeout)
	defer cancel()
	brokerRegion := regionOf(address)
	config, err := u.loadConfig(ctx, brokerRegion)
	if err != nil {
		return nil, nil, err
	}
	keys, err := config.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("no AWS credentials: %w", err)
	}
	if u.mechanism == "AWS_MSK_IAM" {
		auth := mskiam.Auth{AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken}
		session, first, err := auth.AsManagedStreamingIAMMechanism().Authenticate(ctx, address)
		if err != nil {
			return nil, nil, fmt.Errorf("%w; set AWS_REGION", err)
		}
		return session, first, nil
	}
	region := cmp.Or(brokerRegion, config.Region)
	if region == "" {
		return nil, nil, fmt.Errorf("cannot determine the region of %s; set AWS_REGION", address)
	}
	token, _, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, region, credentials.StaticCredentialsProvider{Value: keys})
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
		awsconfig.WithSharedConfigProfile(u.options["awsProfileName"]),
	}
	role := u.options["awsRoleArn"]
	if id := u.options["awsRoleAccessKeyId"]; id != "" && role != "" {
		static := credentials.NewStaticCredentialsProvider(id, u.options["awsRoleSecretAccessKey"], u.options["awsRoleSessionToken"])
		choices = append(choices, awsconfig.WithCredentialsProvider(static))
	}
	config, err := awsconfig.LoadDefaultConfig(ctx, choices...)
	if err != nil {
		return nil, fmt.Errorf("AWS configuration: %w", err)
	}
	if role != "" {
		service := sts.NewFromConfig(config, func(o *sts.Options) { o.Region = cmp.Or(u.options["awsStsRegion"], o.Region, "aws-global") })
		config.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(service, role, func(o *stscreds.AssumeRoleOptions) {
			// A fixed default, because MSK refuses a new login under another name.
			o.RoleSessionName = cmp.Or(u.options["awsRoleSessionName"], "aws-msk-iam-auth")
			if id := u.options["awsRoleExternalId"]; id != "" {
				o.ExternalID = &id
			}
		}), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
	}
	u.config = &config
	return u.config, nil
}

// regionOf returns the region in the name of an MSK broker, or "".
func regionOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	match := regexp.MustCompile(`\.([a-z]+(?:-[a-z]+)+-\d+)\.(?:amazonaws\.com|amazonaws\.com\.cn|api\.aws)\.?$`).FindStringSubmatch(host)
	if match == nil {
		return ""
	}
	return match[1]
}
