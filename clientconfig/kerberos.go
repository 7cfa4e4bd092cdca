package clientconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	krb5 "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"

	"github.com/kgroups/kgroups/clientconfig/internal/errtext"
)

// kerberosUser logs in from a ticket cache, a keytab, or the first that works.
type kerberosUser struct {
	config      *krb5.Config
	service     string
	name, realm string
	cachePath   string
	keytab      *keytab.Keytab
}

func kerberosLogin(s *settings, mechanism string, options jaasOptions) (sasl.Mechanism, error) {
	service := s.get("sasl.kerberos.service.name")
	if options["serviceName"] != "" && service != "" && options["serviceName"] != service {
		return nil, errors.New("sasl.kerberos.service.name and the JAAS option serviceName differ")
	}
	if options == nil { // librdkafka's form
		path := s.get("sasl.kerberos.keytab")
		options = jaasOptions{
			"principal": s.get("sasl.kerberos.principal"), "keyTab": path,
			"useKeyTab": strconv.FormatBool(path != ""), "useTicketCache": strconv.FormatBool(path == ""),
		}
	}
	if !options.isTrue("useKeyTab") && !options.isTrue("useTicketCache") {
		return nil, errors.New("the Krb5LoginModule needs useKeyTab=true or useTicketCache=true; " +
			"there is no password prompt")
	}
	config, err := s.kerberosConfig()
	if err != nil {
		return nil, err
	}
	user := &kerberosUser{config: config, service: cmp.Or(service, options["serviceName"], "kafka")}
	user.name, user.realm, _ = strings.Cut(options["principal"], "@")
	user.realm = cmp.Or(user.realm, config.LibDefaults.DefaultRealm)
	if options.isTrue("useTicketCache") {
		defaultCache := "/tmp/krb5cc_" + strconv.Itoa(os.Getuid())
		user.cachePath = cmp.Or(options["ticketCache"], s.getenv("KRB5CCNAME"), defaultCache)
		user.cachePath = strings.TrimPrefix(user.cachePath, "FILE:")
	}
	if options.isTrue("useKeyTab") {
		path := cmp.Or(options["keyTab"], s.getenv("KRB5_CLIENT_KTNAME"), config.LibDefaults.DefaultKeytabName)
		path = pathOfFileURL(strings.TrimPrefix(path, "FILE:"))
		// With a ticket cache as well, the keytab is only the second choice.
		if err := user.loadKeytab(s.files, path); err != nil && user.cachePath == "" {
			return nil, err
		}
	}
	return externalLogin{mechanism, user.authenticate}, nil
}

func (u *kerberosUser) loadKeytab(files fileCache, path string) error {
	data, err := files.read(path, maxStoreSize)
	if err != nil {
		return fmt.Errorf("keytab: %w", err)
	}
	table := keytab.New()
	// The library's error is dropped: it quotes the file, keys and all.
	if withoutPanic(func() error { return table.Unmarshal(data) }) != nil || len(table.Entries) == 0 {
		return fmt.Errorf("%s is not a keytab, or is empty", path)
	}
	for _, entry := range table.Entries {
		name, realm := strings.Join(entry.Principal.Components, "/"), entry.Principal.Realm
		if u.name == "" || name == u.name && realm == cmp.Or(u.realm, realm) {
			u.name, u.realm, u.keytab = name, realm, table
			u.preferKeytabTypes()
			return nil
		}
	}
	return fmt.Errorf("keytab %s has no key for %s@%s", path, u.name, u.realm)
}

// preferKeytabTypes asks first for the encryption types that the keytab has a
// key for. The KDC may hold more, and answers in the first that it knows.
func (u *kerberosUser) preferKeytabTypes() {
	var held, others []int32
	principal := types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, u.name)
	for _, id := range u.config.LibDefaults.DefaultTktEnctypeIDs {
		if _, _, err := u.keytab.GetEncryptionKey(principal, u.realm, 0, id); err == nil {
			held = append(held, id)
		} else {
			others = append(others, id)
		}
	}
	u.config.LibDefaults.DefaultTktEnctypeIDs = append(held, others...)
}

// authenticate uses a new client each time. That picks up a renewed ticket
// cache, and leaves no renewal goroutine behind.
func (u *kerberosUser) authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, nil, err
	}
	if net.ParseIP(host) != nil { // service principals carry names
		if names, err := net.DefaultResolver.LookupAddr(ctx, host); err == nil && len(names) > 0 {
			host = names[0]
		}
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	krb, err := u.newClient()
	if err != nil {
		return nil, nil, err
	}
	defer krb.Destroy()
	mechanism := kerberos.Auth{Client: krb, Service: u.service}.AsMechanism()
	session, first, err := mechanism.Authenticate(ctx, net.JoinHostPort(host, port))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", kerberosCause(err, u.service+"/"+host), err)
	}
	return session, first, nil
}

func (u *kerberosUser) newClient() (*client.Client, error) {
	if u.cachePath != "" {
		if krb, err := u.clientFromCache(); err == nil || u.keytab == nil {
			return krb, err
		}
	}
	// Active Directory does not answer the library's FAST negotiation.
	return client.NewWithKeytab(u.name, u.realm, u.keytab, u.config, client.DisablePAFXFAST(true)), nil
}

func (u *kerberosUser) clientFromCache() (*client.Client, error) {
	if kind, _, found := strings.Cut(u.cachePath, ":"); found && len(kind) > 1 && consistsOf(kind, "") {
		return nil, fmt.Errorf("a %s ticket cache cannot be read; set KRB5CCNAME to FILE:/some/path and run kinit",
			kind)
	}
	data, err := readFile(u.cachePath, maxStoreSize)
	if err != nil {
		return nil, fmt.Errorf("no ticket cache (run kinit): %w", err)
	}
	cache := new(credentials.CCache)
	if withoutPanic(func() error { return cache.Unmarshal(data) }) != nil {
		return nil, fmt.Errorf("%s is not a ticket cache; run kinit", u.cachePath)
	}
	if owner := cache.GetClientPrincipalName().PrincipalNameString(); u.name != "" && owner != u.name {
		return nil, fmt.Errorf("the tickets in %s belong to %s, not to %s; run kinit", u.cachePath, owner, u.name)
	}
	for _, ticket := range cache.GetEntries() {
		if ticket.EndTime.After(time.Now()) {
			return client.NewFromCCache(cache, u.config, client.DisablePAFXFAST(true))
		}
	}
	return nil, fmt.Errorf("the tickets in %s have expired; run kinit", u.cachePath)
}

// kerberosCause says in plain words why there is no ticket.
func kerberosCause(err error, servicePrincipal string) string {
	switch {
	case errtext.KerberosUnknownService.In(err):
		return "the KDC does not know the service " + servicePrincipal +
			"; check sasl.kerberos.service.name and the broker's host name"
	case errtext.KerberosUnknownClient.In(err):
		return "the KDC does not know the principal"
	case errtext.KerberosKeyRefused.In(err), errtext.KerberosCannotDecrypt.In(err):
		return "the key in the keytab is not the principal's current one"
	case errtext.KerberosClockSkew.In(err):
		return "this machine's clock differs too much from the KDC's"
	case errtext.KerberosNoAnswer.In(err):
		return "no KDC answered; check krb5.conf"
	}
	return "no ticket for " + servicePrincipal
}

// withoutPanic guards the library's parsers, which index past damaged input.
func withoutPanic(parse func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the file is damaged")
		}
	}()
	return parse()
}
