package clitest

import "testing"

func TestWants(t *testing.T) {
	const doc = `{"errors": [], "groups": [{"lag": 12000000, "error": null}, {"lag": 0, "error": {"code": "refused"}}]}`
	text, document := Result{Stdout: "result", Stderr: "warning"}, Result{Stdout: doc}
	for _, c := range []struct {
		name   string
		result Result
		want   Want
		met    bool
	}{
		{"on stdout", text, Stdout("result"), true},
		{"on stderr", text, Stderr("warning"), true},
		{"not on stdout", text, Stdout("result", "warning"), false},
		{"not on stderr", text, Stderr("result"), false},
		{"a placeholder", text, Stdout("X").Map(func(string) string { return "result" }), true},
		{"every value", document, Field("groups.lag", 12000000, 0), true},
		{"too few values", document, Field("groups.lag", 0), false},
		{"through null", document, Field("groups.error.code", nil, "refused"), true},
		{"an empty list", document, ErrorCodes(), true},
		{"a missing field", document, Findings(), false},
		{"JSON on stderr", Result{Stderr: doc}, ErrorCodes(), false},
		{"text after the JSON", Result{Stdout: doc + "\nWarning"}, ErrorCodes(), false},
	} {
		if err := c.want.check(c.result, c.want.values); (err == nil) != c.met {
			t.Errorf("%s: want met to be %t, have the error %v", c.name, c.met, err)
		}
	}
}
