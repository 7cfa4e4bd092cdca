// Package kubernetes tries the manifests of packaging/kubernetes on a real API server and real Kafka.
package kubernetes

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

var trial = flag.Bool("trial", false, "run the trial, which needs etcd, kube-apiserver and kubectl")

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

const namespace = "shop"

func shipped(name string) string {
	return filepath.Join(kafkatest.RepoRoot(), "packaging", "kubernetes", name)
}

// site is both clusters, with the manifests applied.
type site struct {
	*apiServer
	kafka *kafkatest.Cluster
	// properties is the path of the file that stands for the CronJob's Secret.
	properties string
}

func TestTrial(t *testing.T) {
	if !*trial {
		t.Skip("make kubernetes-trial runs this")
	}
	s := &site{apiServer: startAPIServer(t)}
	var properties string
	s.kafka, properties = startKafka(t)
	s.properties = s.write(t, properties)
	t.Setenv("PATH", filepath.Dir(kafkatest.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Logf("Kafka %s\n%s", s.kafka.Jars.Version, s.kubectl(t, "version"))

	s.kubectl(t, "create", "namespace", namespace)
	s.kubectl(t, "apply", "--validate=strict", "-f", shipped("statefulset.yaml"))
	// The server now warns of a pod template that falls short of the strictest standard.
	s.kubectl(t, "label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
	s.kubectl(t, "apply", "--validate=strict", "-f", shipped("cronjob.yaml"))
	s.kubectl(t, "create", "job", "by-hand", "--from=cronjob/billing-roster")
	s.kubectl(t, "label", "namespace", namespace, "pod-security.kubernetes.io/warn-")

	for _, protocol := range []kafkatest.Protocol{kafkatest.Classic, kafkatest.KIP848} {
		t.Run("CronJob/"+string(protocol), func(t *testing.T) { s.tryCronJob(t, protocol) })
	}
	t.Run("sidecar", s.trySidecar)
}

// newApplication starts a pod and a consumer for each name, and takes away the pods of the one before.
func (s *site) newApplication(t *testing.T, protocol kafkatest.Protocol, pods ...string) *application {
	app := &application{s.kafka, kafkatest.Name("billing"), protocol, map[string]*kafkatest.Consumer{}}
	s.kubectl(t, "delete", "pods", "--all")
	s.kafka.CreateTopic(t, app.name, partitions)
	s.createPods(t, pods...)
	app.start(t, pods...)
	app.AwaitStable(t, app.name, len(pods), partitions)
	return app
}

// createPods does the work of the StatefulSet's controller.
func (s *site) createPods(t *testing.T, names ...string) {
	template := func(part string) string {
		return s.kubectl(t, "get", "statefulset", "billing", "-o", "jsonpath={.spec.template."+part+"}")
	}
	labels, spec := template("metadata.labels"), template("spec")
	for _, name := range names {
		pod := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": %q, "labels": %s}, "spec": %s}`,
			name, labels, spec)
		s.kubectl(t, "create", "-f", s.write(t, pod))
	}
}

// cronJob is the container of the CronJob, as the API server holds it.
type cronJob struct {
	*site
	ServiceAccountName string
	Containers         []struct {
		Command []string
		Env     []struct{ Name, Value string }
	}
	login string
}

// run runs the container's command on a group. settings override its environment.
func (j *cronJob) run(t *testing.T, app *application, exit int, want clitest.Want, settings ...string) {
	t.Helper()
	container := j.Containers[0]
	cmd := j.command(j.login, container.Command[0], container.Command[1:]...)
	for _, variable := range container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.Env = slices.Concat(cmd.Env, []string{"KGROUPS_COMMAND_CONFIG=" + j.properties, "GROUP=" + app.name}, settings)
	expect(t, cmd, exit, want)
}

func expect(t *testing.T, cmd *exec.Cmd, exit int, want clitest.Want) {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(t, err)
	}
	r := clitest.Result{Exit: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
	t.Log(r)
	r.Expect(t, exit, want)
}

func (s *site) tryCronJob(t *testing.T, protocol kafkatest.Protocol) {
	job := &cronJob{site: s}
	must(t, json.Unmarshal([]byte(s.kubectl(t, "get", "cronjob", "billing-roster", "-o",
		"jsonpath={.spec.jobTemplate.spec.template.spec}")), job))
	job.login = s.loginOf(t, job.ServiceAccountName)
	s.awaitPermission(t, job.login, "yes", "list", "pods")
	for _, more := range []string{
		"get pods", "watch pods", "delete pods", "list secrets", "list pods --all-namespaces",
	} {
		s.awaitPermission(t, job.login, "no", strings.Fields(more)...)
	}

	app := s.newApplication(t, protocol, "billing-0", "billing-1", "billing-2", "billing-10")
	settled, all := time.Now(), app.members(t)
	least := []*kadm.ACLBuilder{onTopic(offsetsTopic, kadm.OpRead), onGroup(app.name, kadm.OpRead)}
	if protocol == kafkatest.KIP848 {
		least = append(least, onTopic(app.name, kadm.OpDescribe))
	}
	setACLs(t, s.kafka, least...)
	// Until then the members count as having just joined, and would stay whatever the list says.
	time.Sleep(time.Until(settled.Add(kgroups.DefaultRosterGrace + time.Second)))

	t.Log("All pods are there.")
	job.run(t, app, 0, clitest.Stdout("No member had to be removed"))
	t.Log("The selector is wrong, or matches too few.")
	job.run(t, app, 1, clitest.Stderr("list of live instances is empty"), "SELECTOR=app=biling")
	s.kubectl(t, "label", "pod", "billing-0", "canary=yes")
	job.run(t, app, 1, clitest.Stderr("3 would go and at most 2 may"), "SELECTOR=canary=yes")
	t.Log("The pipeline is typed wrongly.")
	for words, phrase := range map[string]string{
		"": "table", "-o wide --no-headers": "table", "-o json": "JSON", "-o yaml": "YAML",
		"-l app=biling 2>&1":                      "no pod matches",
		"-o 'jsonpath={.items[*].metadata.name}'": "more than one word", "-o name | head -c 20": "without a line break",
		"--all-namespaces -o name 2>&1": "a message from the command",
	} {
		expect(t, s.command(job.login, "bash", "-c",
			fmt.Sprintf("kubectl get pods %s | kgroups --command-config %q --remove-members --group %s --not-in - "+
				"--if-exists", words, s.properties, app.name)), 1, clitest.Stderr(phrase))
	}
	app.expectLoss(t, all)

	t.Log("One pod is deleted and one is evicted, but a permission is missing.")
	app.consumers["billing-10"].Kill()
	app.consumers["billing-2"].Kill()
	s.kubectl(t, "delete", "pod", "billing-10")
	s.kubectl(t, "patch", "pod", "billing-2", "--subresource=status", "-p",
		`{"status": {"phase": "Failed", "reason": "Evicted"}}`)
	s.kubectl(t, "delete", "rolebinding", "billing-roster")
	s.awaitPermission(t, job.login, "no", "list", "pods")
	job.run(t, app, 1, clitest.Stderr("Forbidden"))
	s.kubectl(t, "apply", "-f", shipped("cronjob.yaml"))
	s.awaitPermission(t, job.login, "yes", "list", "pods")
	setACLs(t, s.kafka, slices.Concat(least[:1], least[2:], []*kadm.ACLBuilder{onGroup(app.name, kadm.OpDescribe)})...)
	job.run(t, app, 1, clitest.Stderr("needs READ on the group"))
	if protocol == kafkatest.KIP848 {
		setACLs(t, s.kafka, least[:2]...)
		job.run(t, app, 1, clitest.Stderr("needs DESCRIBE on every topic"))
	}
	setACLs(t, s.kafka, least[1:]...)
	job.run(t, app, 1, clitest.Stderr("2 would go and at most 1 may"), "MAX_REMOVALS=1")
	app.expectLoss(t, all)

	t.Log("With the least ACLs, and a consumer that is too new for the list.")
	setACLs(t, s.kafka, least...)
	app.start(t, "billing-3")
	kafkatest.Eventually(t, func() error {
		all = app.members(t)
		if all["billing-3"] == "" {
			return fmt.Errorf("the members are %v", all)
		}
		return nil
	})
	job.run(t, app, 0, clitest.Stderr("'billing-3' (not listed, but "))
	app.expectLoss(t, all, "billing-2", "billing-10")
	app.AwaitStable(t, app.name, 3, partitions)

	t.Log("The pipeline of the manual, once that consumer's pod is listed.")
	s.createPods(t, "billing-3")
	expect(t, s.command(job.login, "bash", "-o", "pipefail", "-c",
		fmt.Sprintf("kubectl get pods -l app=billing -o name | "+
			"kgroups --command-config %q --remove-members --group %s --not-in - --max-removals 2 --if-exists --dry-run",
			s.properties, app.name)), 0, clitest.Stdout("listed as billing-3"))
}

func (s *site) trySidecar(t *testing.T) {
	app := s.newApplication(t, kafkatest.Classic, "billing-1", "billing-2")
	setACLs(t, s.kafka, onGroup(app.name, kadm.OpRead))
	login, all := s.loginOf(t, "billing"), app.members(t)
	app.consumers["billing-2"].Stop()
	stopSidecar := func() {
		cmd := s.command(login, shipped("leave-on-scale-down.sh"))
		cmd.Env = append(cmd.Env, "POD_NAME=billing-2", "GROUP="+app.name, "KGROUPS_COMMAND_CONFIG="+s.properties)
		pipe, err := cmd.StdoutPipe()
		must(t, err)
		cmd.Stderr = cmd.Stdout
		must(t, cmd.Start())
		log := bufio.NewReader(pipe)
		_, err = log.ReadString('\n') // its trap is set by then
		must(t, err)
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		said, _ := io.ReadAll(log)
		t.Logf("%s", said)
		must(t, cmd.Wait())
	}
	stopSidecar()
	app.expectLoss(t, all)
	s.kubectl(t, "scale", "statefulset", "billing", "--replicas=2")
	stopSidecar()
	app.expectLoss(t, all, "billing-2")
}
