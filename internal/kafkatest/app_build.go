package kafkatest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// appCommand returns the command of a library's application, which it builds or installs on first use.
func appCommand(t testing.TB, library Library) *exec.Cmd {
	t.Helper()
	switch library {
	case Java:
		return javaAppCommand(t, consumerAppClasspath, "ConsumerApp", t.TempDir())
	case Streams:
		return javaAppCommand(t, streamsAppClasspath, "StreamsApp", t.TempDir())
	case JavaShare:
		return javaAppCommand(t, hostClasspath, "ShareApp", t.TempDir())
	case Franz, Sarama, KafkaGo:
		return exec.Command(filepath.Join(ready(t, goApps), "apps"))
	case Librdkafka, AIOKafka:
		Need(t, "python3", "pip3")
		cmd := exec.Command("python3", appSource("python", string(library)+"_app.py"))
		cmd.Env = append(os.Environ(), "PYTHONPATH="+ready(t, pythonPackages))
		return cmd
	case KafkaJS:
		Need(t, "node", "npm")
		cmd := exec.Command("node", appSource("node", "kafkajs_app.js"))
		cmd.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(ready(t, nodePackages), "node_modules"))
		return cmd
	}
	t.Fatalf("there is no application for %q", library)
	return nil
}

func javaAppCommand(t testing.TB, classpath func() (string, error), class, tempDir string) *exec.Cmd {
	t.Helper()
	Need(t, "javac")
	jars := Jars(t)
	jars.Classpath = ready(t, classpath)
	// Kafka Streams locks a folder below java.io.tmpdir.
	return jars.Java("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Djava.io.tmpdir="+tempDir, class)
}

func ready(t testing.TB, prepare func() (string, error)) string {
	t.Helper()
	path, err := prepare()
	must(t, err)
	return path
}

// BuildApp builds or installs a library's application now, so that its first start is as quick as any.
func BuildApp(t testing.TB, library Library) {
	t.Helper()
	appCommand(t, library)
}

func appSource(language, file string) string {
	return filepath.Join(RepoRoot(), "internal", "kafkatest", "apps", language, file)
}

// buildDir returns a folder that lasts until the end of the run.
func buildDir() (string, error) {
	dir, err := os.MkdirTemp("", "kgroups-apps-")
	if err == nil {
		AtExit(func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}

var goApps = sync.OnceValues(func() (string, error) {
	dir, err := buildDir()
	if err != nil {
		return "", err
	}
	return dir, runIn(appSource("go", ""), "env", "CGO_ENABLED=0", "go", "build", "-buildvcs=false",
		"-o", filepath.Join(dir, "apps"), ".")
})

var (
	consumerAppClasspath = sync.OnceValues(func() (string, error) {
		return compileJavaApp("ConsumerApp.java", "kafka-clients")
	})
	streamsAppClasspath = sync.OnceValues(func() (string, error) {
		return compileJavaApp("StreamsApp.java", "kafka-streams")
	})
	// The host holds every kind of application, which only the latest clients can run. They work with older brokers.
	hostClasspath = sync.OnceValues(func() (string, error) {
		return compileAgainst(defaultVersion, "Host.java", "kafka-streams")
	})
)

const appPom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kgroups</groupId><artifactId>app</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>%s</artifactId><version>%s</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>`

// compileJavaApp compiles source against one artifact of the chosen release, and returns its class path.
func compileJavaApp(source, artifact string) (string, error) {
	release, err := chosenDistribution()
	if err != nil {
		return "", err
	}
	if !release.AtLeast(2, 5) { // the applications need KafkaConsumer.groupMetadata
		release.Version = defaultVersion
	}
	return compileAgainst(release.Version, source, artifact)
}

func compileAgainst(version, source, artifact string) (string, error) {
	jars, err := fetchJars(artifact+"-"+version, fmt.Sprintf(appPom, artifact, version))
	if err != nil {
		return "", err
	}
	classes, err := buildDir()
	if err != nil {
		return "", err
	}
	classpath := classes + string(os.PathListSeparator) + jars
	return classpath, runIn(appSource("java", ""), "javac", "-cp", jars, "-sourcepath", ".", "-d", classes, source)
}

var pythonPackages = sync.OnceValues(func() (string, error) {
	return installPinned("python3", appSource("python", "requirements.txt"),
		"python3", "-m", "pip", "install", "--quiet", "--target", ".", "--requirement", "requirements.txt")
})

var nodePackages = sync.OnceValues(func() (string, error) {
	return installPinned("node", appSource("node", "package.json"),
		"npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
})

// installPinned runs an installer beside a copy of its list of packages. It does so once for each list and version
// of the interpreter.
func installPinned(interpreter, list, installer string, args ...string) (string, error) {
	pins, err := os.ReadFile(list)
	if err != nil {
		return "", err
	}
	version, err := exec.Command(interpreter, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("asking %s for its version: %w", interpreter, err)
	}
	return cached(interpreter, fmt.Sprintf("%.6x", sha256.Sum256(append(version, pins...))), func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(list)), pins, 0o644); err != nil {
			return err
		}
		return runIn(dir, installer, args...)
	})
}
