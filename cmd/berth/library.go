package main

import (
	"github.com/spf13/pflag"

	"github.com/berth/berth/models/ort"
)

// bindLibrary binds the settings that say where ONNX Runtime comes from.
func bindLibrary(f *pflag.FlagSet, l *ort.Library) {
	f.StringVar(&l.Path, "onnxruntime", "",
		"ONNX Runtime's shared library, version "+ort.Oldest+" or newer (default: find one, or fetch it once)")
	f.StringVar(&l.CacheDir, "cache-dir", "",
		"folder for the fetched ONNX Runtime (default: berth in the user's cache folder)")
	f.BoolVar(&l.Offline, "offline", false, "never fetch ONNX Runtime")
}
