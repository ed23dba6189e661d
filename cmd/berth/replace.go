package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/berth/berth/export"
	"github.com/berth/berth/trainer/checkpoint"
)

// checkReplaceable refuses a path at which there is a file that Berth did not write for the same purpose.
// isOurs is given the start of the file.
func checkReplaceable(path, what string, isOurs func(head []byte) bool) error {
	const headBytes = 8 << 10
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file, so %s cannot be written there", path, what)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, headBytes))
	if err == nil && len(head) > 0 && !isOurs(head) {
		return fmt.Errorf("%s exists and is not %s that Berth wrote, so it is left as it is: choose another name",
			path, what)
	}
	return err
}

func checkModelFile(path string) error { return checkReplaceable(path, "a model", export.IsOurs) }

// checkRunFolder refuses a folder in which training would replace files that are not those of a run in it.
func checkRunFolder(dir string) error {
	hasRun := checkpoint.Exists(dir)
	return errors.Join(
		checkReplaceable(filepath.Join(dir, modelFile), "the model of a run",
			func(head []byte) bool { return hasRun && export.IsOurs(head) }),
		checkReplaceable(filepath.Join(dir, checkpoint.CurveFile), "the learning curve of a run",
			func([]byte) bool { return hasRun }),
	)
}
