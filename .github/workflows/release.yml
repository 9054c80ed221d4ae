# A tag such as v1.2.3 builds, packs and publishes a release. Run by hand, it stops before publishing.
name: Release

on:
  push:
    tags: ["v[0-9]+.*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # The container's glibc is older than the runner's, so the programs run on more systems.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "rust:bookworm" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "rust:bookworm" }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      CARGO_PROFILE_RELEASE_STRIP: symbols
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - name: Check that the tag is the version
        if: github.event_name == 'push'
        run: . scripts/lib/common.sh && test "$GITHUB_REF_NAME" = "v$(project_version)"
      - name: Build
        run: |
          . scripts/lib/common.sh
          rustup default "$RUST_TO_INSTALL"
          cargo build --locked --workspace --release
          mkdir programs
          cp target/release/hashpower-{mcp,sandbox,executor}"$SUFFIX" programs
      - name: Call every read tool, and make a wallet
        env: { HASHPOWER_ENV: sandbox, HASHPOWER_HOME: home }
        run: |
          trap 'kill $(jobs -p)' EXIT
          programs/hashpower-sandbox &
          programs/hashpower-mcp --transport http &
          curl --fail --retry 10 --retry-all-errors "http://127.0.0.1:8080/health?deep=1"
          programs/hashpower-mcp smoke http://127.0.0.1:8080
          programs/hashpower-executor init --network sandbox
          programs/hashpower-executor status
      - uses: actions/upload-artifact@v6
        with: { name: "${{ matrix.target }}", path: programs, if-no-files-found: error }

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/download-artifact@v7
        with: { pattern: "*-*-*", path: programs }
      - name: Try each way to install, with the Linux programs
        env: { PROGRAMS_DIR: "${{ github.workspace }}/programs/x86_64-unknown-linux-gnu" }
        run: |
          . scripts/lib/common.sh
          need_node
          need_dist
          need_mcpb
          chmod +x "$PROGRAMS_DIR"/*
          node --test packaging/install.test.mjs
      - run: scripts/package --programs programs "$GITHUB_REPOSITORY"
        env: { NPM_SCOPE: "${{ vars.NPM_SCOPE }}" }
      - uses: actions/upload-artifact@v6
        with: { name: release, path: target/distrib, if-no-files-found: error }

  publish:
    if: github.event_name == 'push'
    needs: pack
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
    steps:
      - uses: actions/download-artifact@v7
        with: { name: release }
      - run: gh release create "$GITHUB_REF_NAME" ./* --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
        env: { GH_TOKEN: "${{ github.token }}", GH_REPO: "${{ github.repository }}" }
      # The package downloads its programs from the release, so it goes second.
      - name: Publish to npm
        if: vars.NPM_SCOPE != ''
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          NPM_TAG: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
        run: |
          npm config set "$(npm config get registry | sed 's/^https://'):_authToken" "$NPM_TOKEN"
          npm publish --access public --tag "$NPM_TAG" ./hashpower-npm-package.tar.gz
