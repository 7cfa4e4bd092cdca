package clientconfig

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	unsecuredHandler = kafkaSecurity + "oauthbearer.internals.unsecured.OAuthBearerUnsecuredLoginCallbackHandler"
	unsecuredPrefix  = "unsecuredLogin"
)

// claims is the payload of a token: strings, numbers and lists.
type claims map[string]any

// kafkaUnsecuredTokens reads the options of Kafka's default handler, for test clusters.
func kafkaUnsecuredTokens(options jaasOptions) (tokenSource, error) {
	given := claims{}
	for name, value := range options.withPrefix(unsecuredPrefix + "StringClaim_") {
		given[name] = value
	}
	for name, value := range options.withPrefix(unsecuredPrefix + "NumberClaim_") {
		number, err := strconv.ParseFloat(trim(value), 64)
		if err != nil {
			return nil, errors.New("an unsecuredLoginNumberClaim option is not a number")
		}
		given[name] = number
	}
	for name, value := range options.withPrefix(unsecuredPrefix + "ListClaim_") {
		given[name] = []string{}
		// The first character is the separator.
		if _, size := utf8.DecodeRuneInString(value); len(value) > size {
			given[name] = strings.Split(value[size:], value[:size])
		}
	}
	principal := cmp.Or(trim(options[unsecuredPrefix+"PrincipalClaimName"]), "sub")
	if name, _ := given[principal].(string); trim(name) == "" {
		return nil, fmt.Errorf("an unsecured token needs the JAAS option unsecuredLoginStringClaim_%s",
			describeName(principal))
	}
	return unsecuredTokens(given, options[unsecuredPrefix+"LifetimeSeconds"])
}

// librdkafkaUnsecuredTokens reads sasl.oauthbearer.config, and returns its extensions too.
func librdkafkaUnsecuredTokens(config string) (tokenSource, map[string]string, error) {
	options := jaasOptions{}
	for word := range strings.FieldsSeq(config) {
		name, value, _ := strings.Cut(word, "=")
		options[name] = value
	}
	if options["principal"] == "" {
		return nil, nil, errors.New("an unsecured token needs principal=NAME in sasl.oauthbearer.config")
	}
	given := claims{cmp.Or(options["principalClaimName"], "sub"): options["principal"]}
	if scope := splitList(options["scope"]); len(scope) > 0 {
		given[cmp.Or(options["scopeClaimName"], "scope")] = scope
	}
	source, err := unsecuredTokens(given, options["lifeSeconds"])
	return source, options.withPrefix("extension_"), err
}

func unsecuredTokens(given claims, lifetime string) (tokenSource, error) {
	seconds, err := strconv.ParseInt(cmp.Or(lifetime, "3600"), 10, 64)
	if err != nil {
		return nil, errors.New("the lifetime of an unsecured token must be a whole number of seconds")
	}
	if given["iat"] != nil || given["exp"] != nil {
		return nil, errors.New("the claims iat and exp of an unsecured token cannot be set; set its lifetime")
	}
	return func(context.Context) (string, error) {
		payload, now := maps.Clone(given), float64(time.Now().UnixMilli())/1000
		payload["iat"], payload["exp"] = now, now+float64(seconds)
		return compactToken(`{"alg":"none"}`, payload, "")
	}, nil
}

// compactToken joins the three parts of a JWT.
func compactToken(header string, payload claims, signature string) (string, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return "", err
	}
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(header)) + "." + encode(body) + "." + encode([]byte(signature)), nil
}
