package api

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// importable lists the packages that an example without a package clause may use.
var importable = []string{
	"cmp", "context", "errors", "fmt", "log", "maps", "os", "regexp", "slices", "strings", "time",
	"github.com/twmb/franz-go/pkg/kerr", "github.com/twmb/franz-go/pkg/kgo",
}

// printedBy gives what an example must print, by a call that it makes.
var printedBy = map[string]string{
	`RemoveMembers(ctx, "billing", "billing-2")`: "billing-2 done",
	"clientconfig.Load(":                         "billing Stable",
}

func TestTheDocsGoExamplesRun(t *testing.T) {
	root := kafkatest.RepoRoot()
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	packages := append(publicPackages(t), importable...)
	goBlock := regexp.MustCompile("(?ms)^```go\n(.*?)^```")
	examples := 0
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		for i, block := range goBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			examples++
			t.Run(fmt.Sprintf("%s-%d", filepath.Base(page), i+1), func(t *testing.T) {
				out := runAsUser(t, asProgram(block[1], packages), startBilling(t))
				for call, want := range printedBy {
					if strings.Contains(block[1], call) && !strings.Contains(out, want) {
						t.Errorf("want %q in:\n%s", want, out)
					}
				}
			})
		}
	}
	if examples < 2 {
		t.Errorf("found only %d examples", examples)
	}
}

// publicPackages returns the root, and the folders beside it that hold Go files.
func publicPackages(t *testing.T) []string {
	entries, err := os.ReadDir(kafkatest.RepoRoot())
	must(t, err)
	packages := []string{module}
	for _, entry := range entries {
		sources, _ := filepath.Glob(filepath.Join(kafkatest.RepoRoot(), entry.Name(), "*.go"))
		if len(sources) > 0 {
			packages = append(packages, module+"/"+entry.Name())
		}
	}
	return packages
}

// asProgram puts a function's body into a program, which fails if the body leaves an error in err.
func asProgram(block string, packages []string) string {
	if regexp.MustCompile(`(?m)^package main$`).MatchString(block) {
		return block
	}
	code := regexp.MustCompile(`"[^"\n]*"|//.*`).ReplaceAllString(block, "")
	var imports strings.Builder
	for _, name := range packages {
		if regexp.MustCompile(`(^|[^\w.])` + path.Base(name) + `\.[A-Z]`).MatchString(code) {
			fmt.Fprintf(&imports, "import %q\n", name)
		}
	}
	return fmt.Sprintf(`package main
%s
func main() {
	err := example()
	if err != nil {
		panic(err)
	}
}

func example() (err error) {
	{
%s
		return err
	}
}
`, &imports, block)
}

// runAsUser builds program in a module that imports ours as docs/library.md says, and returns its output.
func runAsUser(t *testing.T, program, server string) string {
	root, dir := kafkatest.RepoRoot(), t.TempDir()
	// With our requirements and sums, nothing has to be fetched.
	goMod := strings.Replace(readFile(t, filepath.Join(root, "go.mod")), module, "example.com/user", 1) +
		fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, root)
	for name, text := range map[string]string{
		"go.mod":            goMod,
		"go.sum":            readFile(t, filepath.Join(root, "go.sum")),
		"main.go":           regexp.MustCompile(`"[\w.-]+:\d{4,5}"`).ReplaceAllString(program, strconv.Quote(server)),
		"client.properties": "bootstrap.servers=" + server,
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	run := exec.CommandContext(t.Context(), "go", "run", ".")
	// Without cgo, the build cache is that of the other tests.
	run.Dir, run.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	out, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s\nin:\n%s", err, out, program)
	}
	return string(out)
}

// startBilling starts the docs' example: group billing on topic orders, with billing-2 dead.
func startBilling(t *testing.T) (server string) {
	c := kafkatest.Fake(t)
	c.CreateTopic(t, "orders", 4)
	c.Produce(t, "orders", 5, kafkatest.Partitions(4)...)
	c.Commit(t, "billing", "orders", map[int32]int64{0: 0, 1: 0, 2: 0, 3: 0})
	c.Consume(t, kafkatest.ConsumerOptions{Group: "billing", Topic: "orders", InstanceID: "billing-1"})
	dead := c.Consume(t, kafkatest.ConsumerOptions{Group: "billing", Topic: "orders", InstanceID: "billing-2"})
	c.AwaitStable(t, "billing", 2, 4)
	dead.Kill()
	return c.Addrs[0]
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
