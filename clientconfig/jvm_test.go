package clientconfig_test

import "testing"

func TestEveryVariableThatReachesTheJVM(t *testing.T) {
	option := func(name, password string) string {
		return "-Djava.security.auth.login.config=" +
			write(t, name, "KafkaClient { "+plainModule+` required username="ops" password="`+password+`"; };`)
	}
	wantPassword := func(variables env, want string) {
		t.Helper()
		if got, err := firstMessage(t, load(t, plainLogin, variables), "broker:9092"); got != "\x00ops\x00"+want {
			t.Errorf("sent %q, %v; want the password from %s", got, err, want)
		}
	}
	// Each outweighs those before it.
	variables := env{}
	for _, name := range []string{
		"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "KAFKA_HEAP_OPTS", "KAFKA_JVM_PERFORMANCE_OPTS", "KAFKA_GC_LOG_OPTS",
		"KAFKA_JMX_OPTS", "KAFKA_LOG4J_OPTS", "KAFKA_OPTS", "_JAVA_OPTIONS",
	} {
		variables[name] = "-Xmx1g " + option("jaas.conf", name)
		wantPassword(variables, name)
	}
	wantPassword(env{"JAVA_TOOL_OPTIONS": `-Da='b c' "` + option("ops' jaas.conf", "quoted") + `" -Xmx1g`}, "quoted")

	_, err := tryLoad(t, "security.protocol=SSL", env{"JAVA_TOOL_OPTIONS": "-Djavax.net.ssl.trustStore=/nowhere"})
	wantError(t, err, "-Djavax.net.ssl.trustStore in JAVA_TOOL_OPTIONS: open /nowhere")
}
