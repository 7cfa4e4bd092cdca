package clientconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/kgroups/kgroups/clientconfig/internal/jaas"
)

const (
	kafkaSecurity = "org.apache.kafka.common.security."

	plainModule         = kafkaSecurity + "plain.PlainLoginModule"
	scramModule         = kafkaSecurity + "scram.ScramLoginModule"
	oauthModule         = kafkaSecurity + "oauthbearer.OAuthBearerLoginModule"
	kerberosModule      = "com.sun.security.auth.module.Krb5LoginModule"
	awsModule           = "software.amazon.msk.auth.iam.IAMLoginModule"
	loginHandlerKey     = "sasl.login.callback.handler.class"
	clientHandlerKey    = "sasl.client.callback.handler.class"
	supportedMechanisms = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, GSSAPI or AWS_MSK_IAM"
)

// loginMethod is what one SASL mechanism needs and accepts.
type loginMethod struct {
	// modules are the login modules that can supply its credentials.
	modules []string
	// handlers are the callback handlers whose work build does.
	handlers []string
	build    func(s *settings, mechanism string, options jaasOptions) (sasl.Mechanism, error)
}

func loginMethods() map[string]loginMethod {
	// The two modules only hold a name and password, so Java lets either serve.
	password := loginMethod{modules: []string{plainModule, scramModule}, build: passwordLogin}
	return map[string]loginMethod{
		"PLAIN":         password,
		"SCRAM-SHA-256": password,
		"SCRAM-SHA-512": password,
		"GSSAPI":        {modules: []string{kerberosModule}, build: kerberosLogin},
		"AWS_MSK_IAM":   {[]string{awsModule}, []string{awsClientHandler}, awsLogin},
		"OAUTHBEARER": {
			[]string{oauthModule},
			[]string{oauthHandler, oldOAuthHandler, unsecuredHandler, strimziHandler, awsOAuthHandler, googleHandler},
			oauthLogin,
		},
	}
}

// jaasOptions are the options of the login module; nil if there is no module.
type jaasOptions map[string]string

// optionLookup returns an option's value, and whether it is set.
type optionLookup func(name string) (string, bool)

func (o jaasOptions) lookup(name string) (string, bool) {
	value, ok := o[name]
	return value, ok
}

func (o jaasOptions) isTrue(name string) bool { return strings.EqualFold(o[name], "true") }

func (o jaasOptions) withPrefix(prefix string) map[string]string {
	found := map[string]string{}
	for name, value := range o {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found[rest] = value
		}
	}
	return found
}

// warnOfOtherOptions names the options with prefix that are not in known.
func (s *settings) warnOfOtherOptions(options jaasOptions, prefix string, known ...string) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		isKnown := slices.ContainsFunc(known, func(k string) bool { return strings.HasPrefix(name, prefix+k) })
		if strings.HasPrefix(name, prefix) && isName(name) && !isKnown {
			s.warn("the JAAS option " + name + " is not supported and is ignored")
		}
	}
}

func (c *Config) configureSASL(s *settings) error {
	named := s.first("sasl.mechanism", "sasl.mechanisms")
	c.mechanism = strings.ToUpper(cmp.Or(named.value, "GSSAPI"))
	method, ok := loginMethods()[c.mechanism]
	if !ok {
		return fmt.Errorf("%s is %s; it must be %s", named.key, describeName(named.value), supportedMechanisms)
	}
	modules, err := s.loginModules()
	if err != nil {
		return err
	}
	if named.value == "" && len(modules) == 0 && s.get("sasl.username") != "" {
		return errors.New("sasl.username needs sasl.mechanism: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	}
	options, err := chooseModule(modules, method, c.mechanism, named.value == "")
	if err != nil {
		return err
	}
	if err := cmp.Or(
		s.allowClasses(loginHandlerKey, method.handlers...),
		s.allowClasses(clientHandlerKey, method.handlers...),
		s.allowClasses("sasl.login.class"),
	); err != nil {
		return err
	}
	mechanism, err := method.build(s, c.mechanism, options)
	if err != nil {
		return err
	}
	c.tokenRetry = s.tokenRetry
	c.loginHint = s.encodingHint("sasl.jaas.config", "sasl.password", "sasl.username",
		"sasl.oauthbearer.client.secret", "sasl.oauthbearer.client.credentials.client.secret")
	c.opts = append(c.opts, kgo.SASL(mechanism))
	return nil
}

// loginModules prefers what the properties file says to the JAAS file.
func (s *settings) loginModules() ([]jaas.Module, error) {
	if inline := s.get("sasl.jaas.config"); inline != "" {
		module, err := jaas.ParseInline(inline)
		if err != nil {
			return nil, fmt.Errorf("sasl.jaas.config (line %d): %w", s.entries["sasl.jaas.config"].Line, err)
		}
		return []jaas.Module{module}, nil
	}
	if s.get("sasl.username", "sasl.kerberos.keytab", "sasl.oauthbearer.client.id", "sasl.oauthbearer.config") != "" {
		return nil, nil
	}
	return s.jaasFileModules()
}

func chooseModule(modules []jaas.Module, method loginMethod, mechanism string, byDefault bool) (jaasOptions, error) {
	for _, module := range modules {
		if !slices.Contains([]string{plainModule, scramModule, oauthModule, kerberosModule, awsModule}, module.Class) {
			return nil, fmt.Errorf("the login module is %s, which is not supported", describeName(module.Class))
		}
	}
	for _, module := range modules {
		if slices.Contains(method.modules, module.Class) {
			return module.Options, nil
		}
	}
	switch {
	case len(modules) == 0:
		return nil, nil
	case byDefault:
		return nil, fmt.Errorf("set sasl.mechanism: its default, GSSAPI, does not go with %s", modules[0].Class)
	}
	return nil, fmt.Errorf("sasl.mechanism %s does not go with %s", mechanism, modules[0].Class)
}

// allowClasses refuses a Java class whose behaviour this package does not have.
func (s *settings) allowClasses(key string, allowed ...string) error {
	if class := s.get(key); class != "" && !slices.Contains(allowed, class) {
		return fmt.Errorf("%s is %s, which is not supported here", key, describeName(class))
	}
	return nil
}

func passwordLogin(s *settings, mechanism string, options jaasOptions) (sasl.Mechanism, error) {
	user, password := options["username"], options["password"]
	if options == nil {
		user, password = s.get("sasl.username"), s.get("sasl.password")
	}
	if user == "" || password == "" {
		return nil, fmt.Errorf("%s needs a username and a password: "+
			"put both in sasl.jaas.config, or set sasl.username and sasl.password", mechanism)
	}
	auth := scram.Auth{User: user, Pass: password, IsToken: options.isTrue("tokenauth")}
	switch mechanism {
	case "SCRAM-SHA-256":
		return auth.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return auth.AsSha512Mechanism(), nil
	}
	return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
}

// externalLogin is a mechanism that gets its credentials from a third party.
type externalLogin struct {
	name  string
	start func(ctx context.Context, address string) (sasl.Session, []byte, error)
}

func (l externalLogin) Name() string { return l.name }

func (l externalLogin) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	session, first, err := l.start(ctx, address)
	switch {
	case err == nil:
		return session, first, nil
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	}
	return nil, nil, &credentialsError{l.name + " login: " + err.Error(), errors.Is(err, errClientRefused)}
}

// credentialsError keeps only the text of its cause. A network error from a
// token endpoint or KDC would otherwise be retried and blamed on the broker.
type credentialsError struct {
	text    string
	refused bool
}

func (e *credentialsError) Error() string { return e.text }
