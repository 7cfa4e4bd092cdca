package kubernetes

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// apiServer is a control plane on loopback without controllers or nodes, so its pods are only records.
type apiServer struct {
	dir, address string
	// admin is the path of a kubeconfig.
	admin string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startAPIServer(t *testing.T) *apiServer {
	for _, program := range []string{"etcd", "kube-apiserver", "kubectl", "bash", "timeout"} {
		_, err := exec.LookPath(program)
		must(t, err)
	}
	port := kafkatest.FreePort(t)
	a := &apiServer{dir: t.TempDir(), address: fmt.Sprint("https://127.0.0.1:", port)}
	clients := fmt.Sprint("http://127.0.0.1:", kafkatest.FreePort(t))
	peers := fmt.Sprint("http://127.0.0.1:", kafkatest.FreePort(t))
	a.start(t, "etcd", "--data-dir=etcd", "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	keyPath := a.write(t,
		string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	token := rand.Text()
	server := a.start(t, "kube-apiserver", "--etcd-servers="+clients, "--cert-dir=certs",
		fmt.Sprint("--secure-port=", port),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=192.0.2.0/24",
		"--authorization-mode=RBAC", "--token-auth-file="+a.write(t, token+",admin,admin,system:masters\n"),
		"--service-account-issuer="+a.address, "--service-account-key-file="+keyPath,
		"--service-account-signing-key-file="+keyPath)
	a.admin = a.kubeconfig(t, token)
	kafkatest.Eventually(t, func() error {
		if server.Exited() {
			t.Fatal("the API server has exited")
		}
		return a.command(a.admin, "kubectl", "get", "--raw", "/readyz").Run()
	})
	return a
}

func (a *apiServer) start(t *testing.T, program string, args ...string) *kafkatest.Process {
	var log strings.Builder
	cmd := a.command(os.DevNull, program, args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	process, err := kafkatest.Start(cmd)
	must(t, err)
	t.Cleanup(func() {
		exited := process.Exited()
		process.Kill()
		if exited {
			t.Logf("%s wrote:\n%s", program, log.String()[max(0, log.Len()-4000):])
		}
	})
	return process
}

// write returns the path of a new file.
func (a *apiServer) write(t *testing.T, text string) string {
	path := filepath.Join(a.dir, kafkatest.Name("file"))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (a *apiServer) kubeconfig(t *testing.T, token string) string {
	return a.write(t, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "trial",
		"clusters": [{"name": "trial", "cluster": {"server": %q, "certificate-authority": %q}}],
		"users": [{"name": "trial", "user": {"token": %q}}],
		"contexts": [{"name": "trial", "context": {"cluster": "trial", "user": "trial", "namespace": %q}}]}`,
		a.address, filepath.Join(a.dir, "certs", "apiserver.crt"), token, namespace))
}

// loginOf returns a kubeconfig with a ServiceAccount's token.
func (a *apiServer) loginOf(t *testing.T, account string) string {
	return a.kubeconfig(t, a.kubectl(t, "create", "token", account))
}

// command prepares a program that knows of no cluster but this one.
func (a *apiServer) command(kubeconfig, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = a.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + a.dir, "KUBECONFIG=" + kubeconfig}
	return cmd
}

// kubectl runs as the administrator, and has to succeed without a warning.
func (a *apiServer) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := a.command(a.admin, "kubectl", append([]string{"--warnings-as-errors"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// awaitPermission waits until RBAC gives a login the answer.
func (a *apiServer) awaitPermission(t *testing.T, kubeconfig, answer string, to ...string) {
	t.Helper()
	kafkatest.Eventually(t, func() error {
		out, _ := a.command(kubeconfig, "kubectl", append([]string{"auth", "can-i"}, to...)...).Output()
		if strings.TrimSpace(string(out)) != answer {
			return fmt.Errorf("may it %s? %s", to, out)
		}
		return nil
	})
}
