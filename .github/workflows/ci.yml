name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup update stable
      - name: Make it the long run for a release
        if: startsWith(github.ref, 'refs/tags/') && runner.os == 'Linux'
        run: echo BEACON_TEST_LONG=1 >>"$GITHUB_ENV"
      - if: runner.os == 'Linux'
        # The real agents run in a network namespace, which Ubuntu refuses by default.
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 && .ci/run
      - if: runner.os == 'macOS'
        run: tests/run

  archive:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - name: Load the Developer ID, if the repository has one
        if: runner.os == 'macOS' && vars.APPLE_IDENTITY != ''
        env:
          CERTIFICATE: ${{ secrets.APPLE_CERTIFICATE_BASE64 }}
          PASSWORD: ${{ secrets.APPLE_CERTIFICATE_PASSWORD }}
          NOTARY_KEY: ${{ secrets.APPLE_NOTARY_KEY }}
        run: |
          cd "$RUNNER_TEMP"
          base64 --decode <<<"$CERTIFICATE" >id.p12
          echo "$NOTARY_KEY" >notary.p8
          security create-keychain -p "$PASSWORD" release.keychain
          security list-keychains -d user -s release.keychain login.keychain
          security unlock-keychain -p "$PASSWORD" release.keychain
          security set-keychain-settings -t 7200 release.keychain
          security import id.p12 -k release.keychain -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$PASSWORD" release.keychain
      - run: tools/release dist "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
        env:
          IDENTITY: ${{ runner.os == 'macOS' && vars.APPLE_IDENTITY || '' }}
          NOTARY_KEY_FILE: ${{ runner.temp }}/notary.p8
          NOTARY_KEY_ID: ${{ vars.APPLE_NOTARY_KEY_ID }}
          NOTARY_ISSUER: ${{ vars.APPLE_NOTARY_ISSUER }}
      - name: Keep one copy of what every machine makes
        if: matrix.os != 'ubuntu-latest'
        run: rm dist/install.sh dist/beacon.rb dist/*-source.*
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/*

  release:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
