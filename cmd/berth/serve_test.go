package main

import (
	"strings"
	"testing"
)

func TestTheServerRefusesDurationsAndCountsThatAreNotPositive(t *testing.T) {
	for _, name := range []string{
		"hold-for", "max-cluster-age", "max-usage-age", "queue-timeout", "read-timeout", "work-timeout",
		"max-clusters", "max-concurrent", "max-connections", "max-bytes-in-flight", "memory-target", "nova-margin",
	} {
		flags, one := serveCommand().Flags(), "1"
		if flags.Lookup(name).Value.Type() == "duration" {
			one = "1ms"
		}
		for _, value := range []string{"0", "-" + one} {
			err := flags.Set(name, value)
			if err == nil || !strings.Contains(err.Error(), name+`" flag: it must be above 0`) {
				t.Errorf("--%s=%s: got %v", name, value, err)
			}
		}
		if err := flags.Set(name, one); err != nil {
			t.Error(err)
		}
	}
}

func TestTheServerDoesNotStartWithBadSettings(t *testing.T) {
	for arg, want := range map[string]string{
		"--drain-delay=-1s": "--drain-delay -1s is below 0",
		"--max-hosts=0":     "every --max-* limit must be at least 1",
		"--log-format=xml":  `"xml" is not text or json`,
	} {
		root := newRoot()
		root.SetArgs([]string{"serve", "--listen=127.0.0.1:0", arg})
		if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", arg, err, want)
		}
	}
}
