# A tag such as v0.1.0 drafts a release, with the archive and the .deb for each architecture.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        # The oldest at hand, since the packages need a C library at least as new as the builder's.
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - run: rustup toolchain install 1.95 --profile minimal && rustup override set 1.95
      - run: cargo test --workspace --locked
      - run: deploy/package
      - name: Check that the tag is the program's version
        run: test "$(target/release/countersign --version)" = "countersign ${GITHUB_REF_NAME#v}"
      - run: .ci/try-installed target/packages/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/packages

  release:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with: { merge-multiple: true }
      - run: sha256sum countersign* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes countersign* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
