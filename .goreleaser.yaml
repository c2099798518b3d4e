# The CLI's archives. Images, the bundle and the installer come from the Makefile.
version: 2
project_name: roiergasias
dist: dist/cli

builds:
  - main: ./cmd/roiergasias
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    tags: [disable_grpc_modules]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [LICENSE, README.md]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Env.VERSION }}-snapshot"

release:
  github: {owner: roiergasias, name: roiergasias}
  extra_files:
    - glob: dist/install.yaml
