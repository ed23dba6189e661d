// Package config makes every flag a BERTH_* variable and a key of the config file too.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cast"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// Variable returns the environment variable of a flag.
func Variable(flag string) string {
	return "BERTH_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// FromEnvironment sets the flags that are not yet set from their variables.
func FromEnvironment(flags *pflag.FlagSet) error {
	v := viper.New()
	flags.VisitAll(func(f *pflag.Flag) { v.MustBindEnv(f.Name, Variable(f.Name)) })
	return fill(flags, v, Variable)
}

// FromFile sets the flags that are not yet set from a YAML, JSON or TOML file. One file may serve
// several commands, so a key is an error only if known rejects it.
func FromFile(flags *pflag.FlagSet, path string, known func(key string) bool) error {
	v := viper.New()
	v.SetConfigFile(path)
	if err := v.ReadInConfig(); err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return fromKeys(flags, v, path, known)
}

// FromYAML sets the flags that are not yet set from a document whose keys must all be flags.
func FromYAML(flags *pflag.FlagSet, name string, document []byte) error {
	v := viper.New()
	v.SetConfigType("yaml")
	if err := v.ReadConfig(bytes.NewReader(document)); err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	return fromKeys(flags, v, name, func(key string) bool { return flags.Lookup(key) != nil })
}

func fromKeys(flags *pflag.FlagSet, v *viper.Viper, name string, known func(string) bool) error {
	for _, key := range slices.Sorted(slices.Values(v.AllKeys())) {
		if !known(key) {
			return fmt.Errorf("%s: unknown key %q; keys are the names of flags, without the dashes in front", name, key)
		}
	}
	return fill(flags, v, func(key string) string { return name + ": " + key })
}

func fill(flags *pflag.FlagSet, v *viper.Viper, source func(key string) string) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed || !v.IsSet(f.Name) {
			return
		}
		values, isList := v.Get(f.Name).([]any)
		if !isList {
			values = []any{v.Get(f.Name)}
		}
		texts, failure := cast.ToStringSliceE(values)
		if failure == nil {
			failure = flags.Set(f.Name, strings.Join(texts, ","))
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", source(f.Name), failure))
		}
	})
	return err
}

// Values returns every flag's value as text.
func Values(flags *pflag.FlagSet) map[string]string {
	values := map[string]string{}
	flags.VisitAll(func(f *pflag.Flag) {
		values[f.Name] = f.Value.String()
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values[f.Name] = strings.Join(list.GetSlice(), ",")
		}
	})
	return values
}
