package secure_test

import (
	"fmt"
	"testing"
)

// makeStores has openssl and keytool make the files that people have.
func (s *site) makeStores(t *testing.T) {
	const newKey = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
	s.run(t, "openssl req -x509 "+newKey+" -subj /CN=Test-CA -days 2 -keyout ca.key -out ca.crt")
	s.run(t, "openssl req -x509 "+newKey+" -subj /CN=Other-CA -days 2 -keyout other.key -out other.crt")
	for _, c := range []struct {
		name, key, commonName, altName string
		days                           int
	}{
		{"broker", newKey, "broker", "IP:127.0.0.1", 2},
		{"expired", newKey, "broker", "IP:127.0.0.1", 0},
		{"misnamed", newKey, "broker", "DNS:other.example", 2},
		{"inner", newKey, "broker", "DNS:" + innerHost, 2},
		{"client", "-newkey rsa:2048 -nodes", "ops", "DNS:ops.example", 2},
		{"expired-client", newKey, "ops", "DNS:ops.example", 0},
	} {
		s.write(t, "extensions", "subjectAltName="+c.altName)
		s.run(t, fmt.Sprintf("openssl req %s -subj /CN=%s -keyout %s.key -out request", c.key, c.commonName, c.name))
		s.run(t, fmt.Sprintf("openssl x509 -req -in request -CA ca.crt -CAkey ca.key -CAcreateserial -days %d "+
			"-extfile extensions -out %s.crt", c.days, c.name))
		s.write(t, c.name+".pem", s.read(t, c.name+".key")+s.read(t, c.name+".crt"))
	}
	s.makeOldCertificates(t)
	s.run(t, "openssl pkcs8 -topk8 -v1 PBE-SHA1-3DES -in client.key -out client-3des.key -passout pass:"+keyPassword)
	s.run(t, "openssl pkcs8 -topk8 -v2 aes-256-cbc -in client.key -out client-aes.key -passout pass:"+keyPassword)
	s.run(t, "openssl rsa -traditional -aes128 -in client.key -out client-old.key -passout pass:"+keyPassword)
	s.write(t, "client-3des.pem", s.read(t, "client-3des.key")+s.read(t, "client.crt"))
	s.run(t, "openssl pkcs12 -export -name ops -in client.crt -inkey client.key -out client.p12 -passout pass:"+
		storePassword)

	const keytool = "keytool -J-XX:TieredStopAtLevel=1 -noprompt "
	trust := func(store, storeType string) {
		s.run(t, keytool+"-importcert -alias ca -file ca.crt -storepass "+storePassword+" -storetype "+storeType+
			" -keystore "+store)
	}
	trust("trust.jks", "JKS")
	trust("trust-pkcs12.jks", "PKCS12")
	s.run(t, fmt.Sprintf(keytool+"-importkeystore -srckeystore client.p12 -srcstorepass %s -srcalias ops "+
		"-destkeystore both.jks -deststoretype JKS -deststorepass %[1]s -destkeypass %s", storePassword, keyPassword))
	trust("both.jks", "JKS")
	s.write(t, "both.p12", s.read(t, "client.p12"))
	trust("both.p12", "PKCS12")
}

// makeOldCertificates makes brokers' certificates that Java takes and Go by default does not.
func (s *site) makeOldCertificates(t *testing.T) {
	s.write(t, "extensions", "basicConstraints=critical,CA:true")
	s.run(t, "openssl req -new -key other.key -subj /CN=Expired-CA -out request")
	s.run(t, "openssl x509 -req -in request -signkey other.key -days 0 -extfile extensions -out expired-ca.crt")

	s.write(t, "extensions", "subjectAltName=IP:127.0.0.1")
	s.run(t, "openssl req -new -key client.key -subj /CN=broker -out request")
	for name, signing := range map[string]string{
		"sha1":     "-CA ca.crt -CAkey ca.key -set_serial 2 -sha1",
		"negative": "-CA ca.crt -CAkey ca.key -set_serial -7",
		"rsakex":   "-CA ca.crt -CAkey ca.key -set_serial 3",
		"oldroot":  "-CA expired-ca.crt -CAkey other.key -set_serial 4",
	} {
		s.run(t, fmt.Sprintf("openssl x509 -req -in request %s -days 2 -extfile extensions -out %s.crt", signing, name))
		s.write(t, name+".pem", s.read(t, "client.key")+s.read(t, name+".crt"))
	}
}
