version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - funlen
    - gocognit
    - gocritic
    - gocyclo
    - intrange
    - lll
    - misspell
    - nilerr
    - noctx
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Closing what was only read, and removing scratch files, cannot lose anything.
      exclude-functions: [(io.Closer).Close, (*os.File).Close, (net.Listener).Close, os.RemoveAll, (*github.com/gofrs/flock.Flock).Close]
    funlen: {lines: -1, statements: 45}
    gocognit: {min-complexity: 20}
    gocyclo: {min-complexity: 16}
    gocritic:
      disabled-checks: [appendAssign, ifElseChain]
    lll: {line-length: 120, tab-width: 4}
    revive:
      rules: [{name: exported}, {name: package-comments}, {name: var-naming}, {name: unused-parameter}, {name: receiver-naming}, {name: error-return}]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
  uniq-by-line: false
formatters:
  enable: [goimports]
  settings:
    goimports:
      local-prefixes: [github.com/berth/berth]
