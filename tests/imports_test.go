package tests

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestImportsFlowOneWay(t *testing.T) {
	const module = "github.com/berth/berth/"
	list := func(field string) map[string][]string {
		cmd := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...")
		packages := map[string][]string{}
		for line := range strings.Lines(strings.ReplaceAll(string(must(cmd.Output())), module, "./")) {
			packages[strings.Fields(line)[0]] = strings.Fields(line)[1:]
		}
		return packages
	}
	direct, all := list("Imports"), list("Deps")
	for _, rule := range []struct {
		imports                map[string][]string
		packages, but, mustNot string
	}{
		{all, `^\./(api|env/cluster)$`, `^$`, `^\./`},
		{all, `^\./env/feature$`, `^\./env/cluster$`, `^\./`},
		{all, `^\./env/decide$`, `^\./env/(cluster|feature)$`, `^\./`},
		{all, `^\./serve`, `^$`, `^\./(trainer|env/sim)`},
		{direct, `.`, `^\./trainer/nn$`, `^gorgonia\.org/`},
		{direct, `.`, `^\./models/ort$`, `onnxruntime_go`},
	} {
		but := regexp.MustCompile(rule.but)
		for name, imports := range rule.imports {
			for _, imported := range imports {
				if regexp.MustCompile(rule.packages).MatchString(name) && !but.MatchString(name) && !but.MatchString(imported) && regexp.MustCompile(rule.mustNot).MatchString(imported) {
					t.Errorf("%s imports %s", name, imported)
				}
			}
		}
	}
}
