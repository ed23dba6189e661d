// Package inputs tells whether the files that a result was made from are still the same.
package inputs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/env/workload/formats"
)

// Flags is the settings that may name files or folders to read.
var Flags = []string{"trace", "hosts", "prices", "mapping", "from", "colocate-online", "policy", "models"}

// Digest sums up the content of every file that some settings name. It is "" if they name none that exists, as when
// a setting is the name of something built in.
func Digest(settings map[string]string) (string, error) {
	sum, found := sha256.New(), false
	for _, flag := range Flags {
		for _, path := range paths(flag, settings) {
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			found = true
			_, _ = io.WriteString(sum, flag) // a hash never fails
			if err := add(sum, path); err != nil {
				return "", fmt.Errorf("--%s: %w", flag, err)
			}
		}
	}
	if !found {
		return "", nil
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil)), nil
}

func paths(flag string, settings map[string]string) []string {
	switch value := settings[flag]; {
	case flag == "hosts" && value == "" && settings["trace"] != "":
		return []string{formats.FleetBeside(settings["trace"])}
	case flag == "policy" || flag == "from": // any other word is the name of a policy
		var files []string
		for name := range strings.SplitSeq(value, ",") {
			if strings.HasSuffix(name, ".onnx") {
				files = append(files, name)
			}
		}
		return files
	default:
		return []string{value}
	}
}

// add writes a file, or each file below a folder, to a hash. It leaves a pipe unread, since that can be read only once.
func add(sum hash.Hash, path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") {
				err = errors.Join(err, add(sum, filepath.Join(path, entry.Name())))
			}
		}
		return err
	case !info.Mode().IsRegular():
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(sum, file)
	return err
}
