name: A first run on macOS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  first-run:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Rust meets the newest SDK here.
          - os: xcode-27
            rust: "1.95"
          - os: macos-latest
            rust: stable
          - os: macos-15-intel
            rust: stable
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      RUSTUP_TOOLCHAIN: ${{ matrix.rust }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: brew install tmux
      - name: Install as the README says
        run: |
          cargo install --locked --path .
          beacon install --apply --tmux --agent claude
      - name: Check the files
        run: |
          plutil -lint "$HOME"/Library/LaunchAgents/dev.beacon.*.plist
          codesign --verify --strict /Applications/Beacon.app
          codesign -dvv "$(command -v beacond)"
      - name: Compile the terminals' scripts
        run: |
          brew install --cask iterm2 ghostty
          cargo test --locked -p beacond --lib every_script_compiles -- --ignored
      - name: launchd brings a killed daemon back
        env:
          BEACON_NO_AUTOSTART: "1"
        run: |
          kill -KILL "$(beacon ping --json | jq .pid)"
          for _ in $(seq 30); do sleep 1 && beacon ping && break; done
          beacon ping
      - run: beacon selftest --unattended
      - name: Photograph the window
        run: |
          mkdir evidence
          beacon demo
          beacon gui
          screencapture -x evidence/window.png
      - run: beacon uninstall --apply && test ! -e /Applications/Beacon.app
      - if: always()
        run: |
          mkdir -p evidence
          cp -R "$HOME"/.local/state/beacon/*.log "$HOME/Library/Logs/DiagnosticReports" evidence || true
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: evidence-${{ matrix.os }}
          path: evidence
