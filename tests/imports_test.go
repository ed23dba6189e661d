package tests

import (
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// importRule forbids some packages to import some others. Each pattern is a regular expression, in which this
// module's packages begin with "./". An empty one matches nothing.
type importRule struct {
	// The rule binds packages, but for those that are exempt.
	packages, exempt string
	// They must not import what is banned, but for what is allowed.
	banned, allowed string
	// directly overlooks an import that comes by way of another package.
	directly bool
}

const (
	anyPackage = `.`
	ourPackage = `^\./`
)

var importRules = map[string]importRule{
	"the API and the cluster stand alone": {
		packages: `^\./(api|env/cluster)$`, banned: ourPackage,
	},
	"features know only the cluster": {
		packages: `^\./env/feature$`, banned: ourPackage, allowed: `^\./env/cluster$`,
	},
	"decisions know only the cluster and features": {
		packages: `^\./env/decide$`, banned: ourPackage, allowed: `^\./env/(cluster|feature)$`,
	},
	"env and the baselines know only env": {
		packages: `^\./(env/|baselines$)`, banned: ourPackage, allowed: `^\./env/`,
	},
	"the trainer imports nothing above it": {
		packages: `^\./trainer`, banned: `^\./(internal|baselines|api|serve|export)`,
	},
	"the server neither trains nor simulates": {
		packages: `^\./serve`, banned: `^\./(trainer|env/sim)`,
	},
	"the advisor knows nothing of JSON or HTTP": {
		packages: `^\./serve/advisor$`, banned: `^(\./api|\./serve/wire|net/http)$`, directly: true,
	},
	"the command imports no helper of tests": {
		packages: `^\./cmd/`, banned: `^\./(tests/|.*test$)`,
	},
	"only the command and the settings know of flags": {
		packages: anyPackage, exempt: `^\./(cmd/berth|internal/(config|scenarios))$`, banned: `/pflag$`, directly: true,
	},
	"one package knows Gorgonia": {
		packages: anyPackage, exempt: `^\./trainer/nn$`, banned: `^gorgonia\.org/`, directly: true,
	},
	"one package knows ONNX Runtime": {
		packages: anyPackage, exempt: `^\./models/ort$`, banned: `onnxruntime_go`, directly: true,
	},
}

// matching returns the names that match one pattern and not another.
func matching(names []string, pattern, but string) (found []string) {
	wanted, unwanted := regexp.MustCompile(pattern), regexp.MustCompile(but)
	for _, name := range names {
		if wanted.MatchString(name) && (but == "" || !unwanted.MatchString(name)) {
			found = append(found, name)
		}
	}
	return found
}

// listImports returns a field of go list, Imports or Deps, for each of this module's packages.
func listImports(t *testing.T, field string) map[string][]string {
	const module = "github.com/berth/berth/"
	template := `{{.ImportPath}} {{join .` + field + ` " "}}`
	listing := must(exec.CommandContext(t.Context(), "go", "list", "-f", template, module+"...").Output())
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(listing), module, "./")) {
		names := strings.Fields(line)
		packages[names[0]] = names[1:]
	}
	return packages
}

func TestImportsFlowOneWay(t *testing.T) {
	direct, all := listImports(t, "Imports"), listImports(t, "Deps")
	for name, rule := range importRules {
		t.Run(name, func(t *testing.T) {
			imports := all
			if rule.directly {
				imports = direct
			}
			bound := matching(slices.Sorted(maps.Keys(imports)), rule.packages, rule.exempt)
			if len(bound) == 0 {
				t.Error("the rule binds no package")
			}
			for _, importer := range bound {
				if banned := matching(imports[importer], rule.banned, rule.allowed); banned != nil {
					t.Errorf("%s imports %q", importer, banned)
				}
			}
		})
	}
}
