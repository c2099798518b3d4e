package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"strings"
)

// readGoAPI lists the exported declarations under api/ as they are written.
func readGoAPI(root fs.FS) (surface, error) {
	files, err := fs.Glob(root, "api/*/*.go")
	if err != nil {
		return nil, err
	}
	s := surface{}
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		ast.FileExports(file)
		s.addFile(path.Base(path.Dir(name))+".", file)
	}
	return s, nil
}

func (s surface) addFile(prefix string, file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch d := node.(type) {
		case *ast.FuncDecl:
			name := d.Name.Name
			if d.Recv != nil {
				name = typeList(d.Recv) + "." + name
			}
			s[prefix+name] = traits{"func": strings.TrimSuffix(typeList(d.Type.Params)+" "+typeList(d.Type.Results), " ()")}
		case *ast.TypeSpec:
			s.addType(prefix+d.Name.Name, d)
		case *ast.ValueSpec:
			s.addValues(prefix, d)
		default:
			return true
		}
		return false
	})
}

// addValues records only literal values: a variable may be built in another way.
func (s surface) addValues(prefix string, spec *ast.ValueSpec) {
	for i, name := range spec.Names {
		t := traits{}
		if spec.Type != nil {
			t["type"] = types.ExprString(spec.Type)
		}
		if i < len(spec.Values) {
			if literal, ok := spec.Values[i].(*ast.BasicLit); ok {
				t["value"] = oneLine(literal.Value)
			}
		}
		s[prefix+name.Name] = t
	}
}

func (s surface) addType(name string, spec *ast.TypeSpec) {
	structure, ok := spec.Type.(*ast.StructType)
	switch {
	case !ok && spec.Assign.IsValid():
		s[name] = traits{"alias": types.ExprString(spec.Type)}
		return
	case !ok:
		s[name] = traits{"type": types.ExprString(spec.Type)}
		return
	}
	s[name] = traits{"type": "struct"}
	for _, field := range structure.Fields.List {
		t := traits{"type": types.ExprString(field.Type)}
		if field.Tag != nil {
			t["tag"] = strings.Trim(field.Tag.Value, "`")
		}
		if len(field.Names) == 0 {
			s[name+"."+t["type"]] = t
		}
		for _, fieldName := range field.Names {
			s[name+"."+fieldName.Name] = t
		}
	}
}

// typeList leaves out the names of parameters, on which no caller depends.
func typeList(fields *ast.FieldList) string {
	var list []string
	if fields != nil {
		for _, field := range fields.List {
			for range max(1, len(field.Names)) {
				list = append(list, types.ExprString(field.Type))
			}
		}
	}
	return "(" + strings.Join(list, ", ") + ")"
}
