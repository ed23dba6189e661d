package ort

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	// pinned is the version that is fetched.
	pinned = "1.31.1"
	// fetchTimeout bounds a fetch, with the wait for another process's.
	fetchTimeout = 10 * time.Minute
	lockRetry    = 50 * time.Millisecond
	// maxBytes bounds an archive, and the library in it.
	maxBytes = 1 << 30
)

// source is a gzipped tar archive that holds the library.
type source struct {
	name string
	open func(ctx context.Context, scratch string) (io.ReadCloser, error)
	// member is the library's path in the archive, as a pattern.
	member string
	// digest is the archive's pinned hash, as encode writes it.
	digest string
	hash   func() hash.Hash
	encode func([]byte) string
}

// sources lists Microsoft's archives for this platform: its npm package, which honours the user's
// mirror, and then its release on GitHub.
func sources() (list []source) {
	if member, ok := npmMember(); ok && hasNPM() {
		list = append(list, source{
			name:   "the npm package onnxruntime-node",
			open:   npmPack,
			member: member,
			digest: "ijnSghbDHVWaQ2nDPmVccPlCHI8kH1Mx1aJ4a/qzRP16bBcVs4E3EqZQKZCkhWnbqN1tuQWxagimFtDpbPYYQw==",
			hash:   sha512.New,
			encode: base64.StdEncoding.EncodeToString,
		})
	}
	const releases = "https://github.com/microsoft/onnxruntime/releases/download/v" + pinned
	switch runtime.GOOS + "/" + runtime.GOARCH {
	case "linux/amd64":
		list = append(list, release(releases+"/onnxruntime-linux-x64-"+pinned+".tgz", "libonnxruntime.so."+pinned,
			"c849e36a1ef3e22d4ff217b9d1ce4a3cf5b9467b975610913ae959ad5b16bdc9"))
	case "darwin/arm64":
		list = append(list, release(releases+"/onnxruntime-osx-arm64-"+pinned+".tgz", "libonnxruntime."+pinned+".dylib",
			"2e1344a1926ee50eb25b38153cb6992c3567515aef0e677a1a520a1798896d6f"))
	}
	return list
}

func hasNPM() bool {
	_, err := exec.LookPath("npm")
	return err == nil
}

// npmMember is the path of this platform's library in the npm package, if that has one.
func npmMember() (pattern string, ok bool) {
	var arch, file string
	switch runtime.GOARCH {
	case "amd64":
		arch = "x64"
	case "arm64":
		arch = "arm64"
	}
	switch runtime.GOOS {
	case "linux":
		file = "libonnxruntime.so.1"
	case "darwin":
		file = "libonnxruntime.*.dylib"
	}
	return path.Join("package/bin/napi-v6", runtime.GOOS, arch, file), arch != "" && file != ""
}

// npmPack has npm download the package into a scratch folder, and opens it.
func npmPack(ctx context.Context, scratch string) (io.ReadCloser, error) {
	const spec = "onnxruntime-node@" + pinned
	command := exec.CommandContext(ctx, "npm", "pack", "--loglevel=error", "--ignore-scripts", spec)
	command.Dir = scratch
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %.300s", err, output)
	}
	return os.Open(filepath.Join(scratch, "onnxruntime-node-"+pinned+".tgz"))
}

// release is an archive at a URL, with the library in its lib folder.
func release(url, file, digest string) source {
	open := func(ctx context.Context, _ string) (io.ReadCloser, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return nil, err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, err
		}
		if response.StatusCode != http.StatusOK {
			return nil, errors.Join(errors.New(response.Status), response.Body.Close())
		}
		return response.Body, nil
	}
	return source{
		name: url, open: open, member: "*/lib/" + file,
		digest: digest, hash: sha256.New, encode: hex.EncodeToString,
	}
}

// fetch installs the library at target from the first source that works. Processes that race for
// it take turns, and the later ones find it there.
func fetch(ctx context.Context, target string, from []source) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	lock := flock.New(target + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer lock.Close()
	if exists(target) {
		return nil
	}
	failures := []error{fmt.Errorf("could not fetch it for %s/%s", runtime.GOOS, runtime.GOARCH)}
	for _, s := range from {
		slog.Info("fetching ONNX Runtime, once", "version", pinned, "from", s.name, "to", target)
		err := s.install(ctx, target)
		if err == nil {
			return nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
	}
	return errors.Join(failures...)
}

// install unpacks the library beside target, and puts it in place only if the archive's hash holds.
func (s source) install(ctx context.Context, target string) error {
	scratch, err := os.MkdirTemp("", "berth-onnxruntime")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	archive, err := s.open(ctx, scratch)
	if err != nil {
		return err
	}
	defer archive.Close()
	library, err := renameio.NewPendingFile(target, renameio.WithPermissions(0o755))
	if err != nil {
		return err
	}
	defer func() { _ = library.Cleanup() }() // nothing is left to clean once it is in place
	sum := s.hash()
	hashed := io.TeeReader(io.LimitReader(archive, maxBytes), sum)
	if err := extract(library, hashed, s.member); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, hashed); err != nil { // the hash covers the rest of the archive too
		return err
	}
	if digest := s.encode(sum.Sum(nil)); digest != s.digest {
		return fmt.Errorf("the archive's hash is %s, not the pinned %s", digest, s.digest)
	}
	return library.CloseAtomicallyReplace()
}

// extract copies the first member of a gzipped tar archive whose path matches a pattern.
func extract(dst io.Writer, archive io.Reader, pattern string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	members := tar.NewReader(unzipped)
	for {
		header, err := members.Next()
		if err != nil {
			return fmt.Errorf("looking for %s: %w", pattern, err)
		}
		if found, _ := path.Match(pattern, path.Clean(header.Name)); found {
			_, err := io.Copy(dst, io.LimitReader(members, maxBytes))
			return err
		}
	}
}
