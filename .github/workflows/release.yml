# Builds the command for each system. For a tag such as v1.2.3, it publishes them as a release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - target: x86_64-unknown-linux-gnu
            os: ubuntu-latest
            # A binary needs a C library about as new as the one that it was built with.
            container: rust:1-bookworm
          - target: aarch64-apple-darwin
            os: macos-latest
          - target: x86_64-apple-darwin
            os: macos-latest
            cross: true
          - target: x86_64-pc-windows-msvc
            os: windows-latest
            suffix: .exe
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/release/rowplay${{ matrix.suffix }}
      CARGO_PROFILE_RELEASE_STRIP: "true"
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install stable --profile minimal --no-self-update --target "$TARGET"
      - run: cargo +stable build --locked --release --package rowplay --target "$TARGET"
      - name: Run a scenario
        if: ${{ !matrix.cross }}
        run: |
          "$PROGRAM" run static/scenarios/join-without-a-joiner.toml
      - name: Compare the version with the tag
        if: ${{ !matrix.cross && github.ref_type == 'tag' }}
        run: test "$("$PROGRAM" --version)" = "rowplay ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          name="rowplay-$TARGET"
          mkdir "$name" archives
          cp "$PROGRAM" LICENSE-APACHE LICENSE-MIT "$name"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "archives/$name.zip" "$name"
          else
            tar -czf "archives/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: archives

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum rowplay-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md." rowplay-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
