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
const Oldest = "1.31"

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
	// starting guards the loading of the library, and loaded, which is its path.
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
		err = fmt.Errorf("no ONNX Runtime: %w; install version %s or newer and give its path as --onnxruntime",
			err, Oldest)
		return errors.Join(append(failures, err)...)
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

// systemDirs is where package managers put shared libraries.
var systemDirs = []string{
	"/usr/local/lib", "/opt/homebrew/lib", "/usr/lib", "/usr/lib64",
	"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu",
}

// libraryNames is what the library may be called, in order of preference.
var libraryNames = []string{"libonnxruntime.so.1", "libonnxruntime.so", "libonnxruntime.dylib"}

// installed lists the copies in the usual places.
func installed() (paths []string) {
	dirs := filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		dirs = append(dirs, filepath.Join(prefix, "lib"))
	}
	for _, dir := range append(dirs, systemDirs...) {
		if !filepath.IsAbs(dir) { // it would load code from wherever Berth happens to be run
			continue
		}
		for _, name := range libraryNames {
			if path := filepath.Join(dir, name); exists(path) {
				paths = append(paths, path)
				break
			}
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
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
	if exists(path) {
		return path, nil
	}
	if l.Offline {
		return "", errors.New("none is installed or cached, and --offline forbids fetching it")
	}
	return path, fetch(ctx, path, sources())
}
