version: "2"
run:
  allow-serial-runners: true
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, nolintlint, revive, testifylint, unconvert]
  settings:
    errcheck:
      # Closing what was only read, and tidying up, cannot lose data.
      exclude-functions:
        - (*os.File).Close
        - (*os.Root).Close
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*io.PipeReader).Close
        - (*github.com/go-git/go-git/v5/plumbing/format/objfile.Reader).Close
        - (*go.etcd.io/bbolt.DB).Close
        - (*git-mail/gitmail.Store).Close
        - (*git-mail/refs.Repo).Close
        - os.Remove
        - os.RemoveAll
formatters:
  enable: [gofmt]
