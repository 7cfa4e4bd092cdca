package api

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/kgroups/kgroups"

// load returns a package as the compiler sees it.
func load(t *testing.T, path string) *types.Package {
	t.Helper()
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
		// Without cgo, the build cache is that of the other tests.
		list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		file, err := list.Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	}).Import(path)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

// exportedAPI returns a line for each thing that another module can rely on.
func exportedAPI(pkg *types.Package) (lines []string) {
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			lines = append(lines, fmt.Sprintf("const %s %s = %s", name, spell(pkg, object.Type()), object.Val().ExactString()))
		case *types.Var:
			lines = append(lines, fmt.Sprintf("var %s %s", name, spell(pkg, object.Type())))
		case *types.Func:
			lines = append(lines, "func "+name+strings.TrimPrefix(spell(pkg, object.Type()), "func"))
		case *types.TypeName:
			lines = append(lines, typeAPI(object)...)
		}
	}
	return lines
}

func typeAPI(object *types.TypeName) (lines []string) {
	pkg, typ := object.Pkg(), object.Type()
	add := func(format string, args ...any) {
		lines = append(lines, "type "+spell(pkg, typ)+fmt.Sprintf(format, args...))
	}
	if object.IsAlias() {
		add(" = %s", spell(pkg, types.Unalias(typ)))
	}
	if fields, ok := typ.Underlying().(*types.Struct); ok {
		add(" struct")
		if types.Comparable(typ) {
			add(" is comparable")
		}
		for field := range fields.Fields() {
			if field.Embedded() {
				add(" embeds %s", spell(pkg, field.Type()))
			} else if field.Exported() {
				add(" field %s %s", field.Name(), spell(pkg, field.Type()))
			}
		}
	} else {
		// An interface is one line, since a further method breaks those who implement it.
		add(" %s", spell(pkg, typ.Underlying()))
	}
	ofValue := types.NewMethodSet(typ)
	for selection := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		method, kind := selection.Obj(), "method"
		if ofValue.Lookup(pkg, method.Name()) == nil {
			kind = "pointer method"
		}
		if method.Exported() {
			add(" %s %s%s", kind, method.Name(), strings.TrimPrefix(spell(pkg, method.Type()), "func"))
		}
	}
	return lines
}

// spell leaves out the names of a function's parameters, which are free to change.
func spell(pkg *types.Package, typ types.Type) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for v := range tuple.Variables() {
			variables = append(variables, types.NewParam(token.NoPos, pkg, "", v.Type()))
		}
		return types.NewTuple(variables...)
	}
	if f, ok := typ.(*types.Signature); ok && f.TypeParams().Len() == 0 {
		typ = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(typ, types.RelativeTo(pkg))
}
