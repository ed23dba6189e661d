// Package config makes every flag a BERTH_* variable and a key of the config file too.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cast"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// Flags is a set of named settings.
type Flags = pflag.FlagSet

// NewFlags returns an empty set, whose Parse returns its errors and never exits.
func NewFlags(name string) *Flags { return pflag.NewFlagSet(name, pflag.ContinueOnError) }

// Variable returns the environment variable of a flag.
func Variable(flag string) string {
	return "BERTH_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// FromEnvironment sets the flags that are not yet set from their variables.
func FromEnvironment(flags *Flags) error {
	v := viper.New()
	flags.VisitAll(func(f *pflag.Flag) { v.MustBindEnv(f.Name, Variable(f.Name)) })
	return fill(flags, v, Variable)
}

// FromFile sets the flags that are not yet set from a YAML, JSON or TOML file. One file may serve
// several commands, so a key is an error only if known rejects it.
func FromFile(flags *Flags, path string, known func(key string) bool) error {
	v := viper.New()
	v.SetConfigFile(path)
	v.SetConfigType(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if err := v.ReadInConfig(); err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return fromKeys(flags, v, path, known)
}

// FromYAML sets the flags that are not yet set from a document whose keys must all be flags.
func FromYAML(flags *Flags, name string, document []byte) error {
	v := viper.New()
	v.SetConfigType("yaml")
	if err := v.ReadConfig(bytes.NewReader(document)); err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	return fromKeys(flags, v, name, func(key string) bool { return flags.Lookup(key) != nil })
}

// fromKeys refuses a document that has an unknown key, and otherwise sets the flags from it.
func fromKeys(flags *Flags, v *viper.Viper, name string, known func(string) bool) error {
	for _, key := range slices.Sorted(slices.Values(v.AllKeys())) {
		if !known(key) {
			return fmt.Errorf("%s: unknown key %q; keys are the names of flags, without the dashes in front",
				name, key)
		}
	}
	return fill(flags, v, func(key string) string { return name + ": " + key })
}

// fill sets the flags that are not yet set from v. For errors, source says where a key's value came from.
func fill(flags *Flags, v *viper.Viper, source func(key string) string) error {
	var failures []error
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed || !v.IsSet(f.Name) {
			return
		}
		if err := set(flags, f.Name, v.Get(f.Name)); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", source(f.Name), err))
		}
	})
	return errors.Join(failures...)
}

// set gives a flag one value or a list, as if it had been typed on the command line.
func set(flags *Flags, name string, value any) error {
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	texts, err := cast.ToStringSliceE(values)
	if err != nil {
		return err
	}
	if flags.Lookup(name).Value.Type() != "stringArray" { // the items of that type may have commas of their own
		texts = []string{strings.Join(texts, ",")}
	}
	for _, text := range texts {
		if err := flags.Set(name, text); err != nil {
			return err
		}
	}
	return nil
}

// Values returns every flag's value as text.
func Values(flags *Flags) map[string]string {
	values := map[string]string{}
	flags.VisitAll(func(f *pflag.Flag) {
		values[f.Name] = f.Value.String()
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values[f.Name] = strings.Join(list.GetSlice(), ",")
		}
	})
	return values
}
