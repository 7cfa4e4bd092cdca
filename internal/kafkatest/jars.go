package kafkatest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Main classes of the scripts that ship with Kafka.
const (
	ConsumerGroupCommand = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
	VerifiableConsumer   = "org.apache.kafka.tools.VerifiableConsumer"
)

const defaultVersion = "4.4.0"

// Distribution is one Kafka release, as jars on disk.
type Distribution struct {
	Version   string
	Classpath string
}

// Jars returns the release that KAFKA_VERSION names, fetching it on first use.
func Jars(t testing.TB) Distribution {
	t.Helper()
	Need(t, "java", "mvn")
	d, err := chosenDistribution()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

var chosenDistribution = sync.OnceValues(func() (Distribution, error) {
	return Resolve(cmp.Or(os.Getenv("KAFKA_VERSION"), defaultVersion))
})

// AtLeast reports whether the release is major.minor or later.
func (d Distribution) AtLeast(major, minor int) bool {
	parts := strings.Split(d.Version+".0", ".")
	haveMajor, _ := strconv.Atoi(parts[0])
	haveMinor, _ := strconv.Atoi(parts[1])
	return cmp.Or(cmp.Compare(haveMajor, major), cmp.Compare(haveMinor, minor)) >= 0
}

// HasKRaft reports whether the release can do without ZooKeeper in earnest.
func (d Distribution) HasKRaft() bool { return d.AtLeast(3, 3) }

// Java returns a JVM command with the release on its class path, tuned to
// start fast. args are JVM options, then a main class or source file, then its arguments.
func (d Distribution) Java(args ...string) *exec.Cmd {
	tuning := []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx1g",
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-PrintWarnings", "-XX:-BytecodeVerificationRemote", "-cp", d.Classpath}
	return exec.Command("java", append(tuning, args...)...)
}

const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kgroups</groupId><artifactId>kafkatest</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>` +
	`<version>%[1]s</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>%[1]s</version>
      <exclusions>
        <exclusion><groupId>org.slf4j</groupId><artifactId>slf4j-log4j12</artifactId></exclusion>
        <exclusion><groupId>org.slf4j</groupId><artifactId>slf4j-reload4j</artifactId></exclusion>
        <exclusion><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-slf4j-impl</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>`

// Resolve has Maven put a release's jars into the user's cache folder.
func Resolve(version string) (Distribution, error) {
	classpath, err := fetchJars(version, fmt.Sprintf(pom, version))
	return Distribution{Version: version, Classpath: classpath}, err
}

// fetchJars caches a Maven project's dependencies under name, and returns their class path.
func fetchJars(name, project string) (string, error) {
	dir, err := cached("kafka", name, func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(project), 0o644); err != nil {
			return err
		}
		return runIn(dir, "mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=.")
	})
	return filepath.Join(dir, "*"), err
}
