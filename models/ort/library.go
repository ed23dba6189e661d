package ort

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	onnxruntime "github.com/yalue/onnxruntime_go"
)

// Oldest is the oldest ONNX Runtime that the binding can use.
const Oldest = "1.23"

// Library says where ONNX Runtime comes from.
type Library struct {
	// Path is the shared library. If it is set, nothing else is tried.
	Path string
	// CacheDir holds the fetched copy. Empty means "berth" in the user's cache folder.
	CacheDir string
	// Offline forbids fetching.
	Offline bool
}

var (
	starting sync.Mutex
	loaded   string
)

// Start loads ONNX Runtime, once for the process: from the setting, an installed copy, the cache,
// or else a download with a pinned hash.
func (l Library) Start(ctx context.Context) error {
	starting.Lock()
	defer starting.Unlock()
	if onnxruntime.IsInitialized() {
		return nil
	}
	if l.Path != "" {
		return load(l.Path)
	}
	var failures []error
	for _, path := range installed() {
		err := load(path)
		if err == nil {
			return nil
		}
		slog.Warn("passing over an installed ONNX Runtime", "error", err)
		failures = append(failures, err)
	}
	path, err := l.Cached(ctx)
	if err != nil {
		return errors.Join(append(failures, fmt.Errorf("no ONNX Runtime: %w; install version %s or newer and give its path as --onnxruntime", err, Oldest))...)
	}
	return load(path)
}

func load(path string) error {
	// Newer libraries read this as they load; the API call that turns telemetry off comes too late.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return err
	}
	onnxruntime.SetSharedLibraryPath(path)
	if err := onnxruntime.InitializeEnvironment(onnxruntime.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("%s is not ONNX Runtime %s or newer: %w", path, Oldest, err)
	}
	loaded = path
	return nil
}

// Path is the library that was loaded.
func Path() string {
	starting.Lock()
	defer starting.Unlock()
	return loaded
}

// installed lists the copies in the usual places.
func installed() (paths []string) {
	dirs := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		dirs = append(dirs, filepath.Join(prefix, "lib"))
	}
	dirs = append(dirs, "/usr/local/lib", "/opt/homebrew/lib", "/usr/lib", "/usr/lib64", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu")
	for _, dir := range dirs {
		for _, name := range []string{"libonnxruntime.so.1", "libonnxruntime.so", "libonnxruntime.dylib"} {
			// A relative folder would load code from wherever Berth happens to be run.
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
				paths = append(paths, filepath.Join(dir, name))
				break
			}
		}
	}
	return paths
}

// Cached returns the path of the cached library, fetching it first if it is not there.
func (l Library) Cached(ctx context.Context) (string, error) {
	dir := l.CacheDir
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(base, "berth")
	}
	path := filepath.Join(dir, "onnxruntime-"+pinned+"-"+runtime.GOOS+"-"+runtime.GOARCH, "libonnxruntime")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if l.Offline {
		return "", errors.New("none is installed or cached, and --offline forbids fetching it")
	}
	return path, fetch(ctx, path, sources())
}
