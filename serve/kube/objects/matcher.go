package objects

import (
	"cmp"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"
)

// matcher evaluates the CEL expressions that select devices, and remembers the answers.
//
// Kubernetes' own library for this would bring in most of its API server. Here, quantities and versions are plain
// numbers that can be compared. A device meets any expression that cannot be evaluated so, which is safe because the
// scheduler checks it again.
type matcher struct {
	// programs has nil for an expression that does not compile.
	programs map[string]cel.Program
	answers  map[question][]int
}

// question asks which devices of a slice meet some expressions, which are joined into one text.
type question struct {
	slice       *deviceSlice
	expressions string
}

const (
	// maxAnswers bounds the answers that are remembered. Past it, the matcher starts afresh.
	maxAnswers = 1 << 17
	// maxCost is the bound that Kubernetes puts on the work of one evaluation.
	maxCost = 1_000_000
)

// selected returns the indexes of a slice's devices that meet all the expressions.
func (m *matcher) selected(s *deviceSlice, expressions []string) []int {
	asked := question{s, strings.Join(expressions, "\x00")}
	if indexes, known := m.answers[asked]; known {
		return indexes
	}
	if m.answers == nil || len(m.answers) >= maxAnswers {
		m.answers = map[question][]int{}
		m.programs = map[string]cel.Program{}
	}
	var indexes []int
	for i := range s.devices {
		if m.meetsAll(s.devices[i].describe(s.driver), expressions) {
			indexes = append(indexes, i)
		}
	}
	m.answers[asked] = indexes
	return indexes
}

func (m *matcher) meetsAll(device map[string]any, expressions []string) bool {
	for _, expression := range expressions {
		program, known := m.programs[expression]
		if !known {
			program = compile(expression)
			m.programs[expression] = program
		}
		if program == nil {
			continue
		}
		if met, _, err := program.Eval(map[string]any{"device": device}); err == nil && met == types.False {
			return false
		}
	}
	return true
}

// compile returns nil for an expression that Berth cannot evaluate.
func compile(expression string) cel.Program {
	env, err := language()
	if err != nil {
		return nil
	}
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		return nil
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost))
	if err != nil {
		return nil
	}
	return program
}

var language = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("device", cel.MapType(cel.StringType, cel.DynType)),
		cel.OptionalTypes(),
		ext.Bindings(),
		ext.Strings(),
		parser("quantity", quantityNumber),
		parser("semver", versionNumber),
		comparison("compareTo", cel.IntType, func(order int) ref.Val { return types.Int(order) }),
		comparison("isGreaterThan", cel.BoolType, func(order int) ref.Val { return types.Bool(order > 0) }),
		comparison("isLessThan", cel.BoolType, func(order int) ref.Val { return types.Bool(order < 0) }),
	)
})

// parser declares a function from text to a number.
func parser(name string, parse func(string) ref.Val) cel.EnvOption {
	call := func(text ref.Val) ref.Val { return parse(string(text.(types.String))) }
	return cel.Function(name, cel.Overload(name, []*cel.Type{cel.StringType}, cel.DoubleType, cel.UnaryBinding(call)))
}

// comparison declares a method that compares two numbers.
func comparison(name string, result *cel.Type, answer func(order int) ref.Val) cel.EnvOption {
	call := func(a, b ref.Val) ref.Val { return answer(cmp.Compare(a.(types.Double), b.(types.Double))) }
	numbers := []*cel.Type{cel.DoubleType, cel.DoubleType}
	return cel.Function(name, cel.MemberOverload(name, numbers, result, cel.BinaryBinding(call)))
}

func quantityNumber(text string) ref.Val {
	if absurd([]byte(text)) {
		return types.WrapErr(errAbsurd)
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return types.WrapErr(err)
	}
	return types.Double(quantity.AsApproximateFloat64())
}

// versionNumber keeps the order of versions, apart from their pre-release parts.
func versionNumber(text string) ref.Val {
	const base = 100_000
	v, err := version.ParseSemantic(text)
	if err != nil {
		return types.WrapErr(err)
	}
	return types.Double((v.Major()*base+v.Minor())*base + v.Patch())
}

// describe returns what expressions know as "device".
func (d *device) describe(driver string) map[string]any {
	return map[string]any{
		"driver":     driver,
		"attributes": byDomain(driver, d.attributes),
		"capacity":   byDomain(driver, d.capacity),
	}
}

// byDomain groups values by the domain of their name. A name that has no domain is in the driver's.
func byDomain(driver string, values map[resourcev1.QualifiedName]any) map[string]map[string]any {
	grouped := map[string]map[string]any{}
	for name, value := range values {
		domain, rest, hasDomain := strings.Cut(string(name), "/")
		if !hasDomain {
			domain, rest = driver, string(name)
		}
		if grouped[domain] == nil {
			grouped[domain] = map[string]any{}
		}
		grouped[domain][rest] = value
	}
	return grouped
}
