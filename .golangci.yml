version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, nilerr, noctx, revive, unconvert, usestdlibvars, wastedassign]
  settings:
    errcheck:
      # Closing what was only read, and removing scratch files, cannot lose anything.
      exclude-functions: [(io.Closer).Close, (*os.File).Close, (net.Listener).Close, os.RemoveAll, (*github.com/gofrs/flock.Flock).Close]
    gocritic:
      disabled-checks: [appendAssign, ifElseChain]
    revive:
      rules: [{name: exported}, {name: package-comments}, {name: var-naming}, {name: unused-parameter}, {name: receiver-naming}, {name: error-return}]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [goimports]
  settings:
    goimports:
      local-prefixes: [github.com/berth/berth]
