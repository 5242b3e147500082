name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # the upgrade tests check out the first release
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
          echo "$HOME/go/bin" >>"$GITHUB_PATH"
      - name: Let the tests of a full disk and of no /proc mount a file system of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # Apple's own 3.9, and the newest.
        python: [/usr/bin/python3, python3.14]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - name: Install the development tools
        env:
          PYTHON: ${{ matrix.python }}
        run: |
          . scripts/environment.sh
          make_environment .venv "$PYTHON"
      - name: Test the shells, processes and locks, with the system's own programs
        run: ./scripts/test tests/platforms
      - name: Provide GNU sed, with which the tests play a model's edits
        if: ${{ !cancelled() }}
        run: |
          brew install gnu-sed
          ln -s "$(command -v gsed)" .venv/bin/sed
      - name: Test the hooks and the commands
        if: ${{ !cancelled() }}
        run: >-
          ./scripts/test tests/fast tests/hooks tests/planning tests/cli/test_launcher.py
          tests/issues/test_git_hooks.py tests/issues/test_store.py tests/issues/test_worktrees.py
      - name: Test an install and a run in the real Claude Code
        if: ${{ !cancelled() }}
        run: >-
          ./scripts/test tests/e2e/test_install.py
          tests/e2e/test_run_unattended.py::test_a_server_left_running_at_a_wrap_up_and_at_the_end_holds_nothing_up

  windows:
    runs-on: windows-latest
    timeout-minutes: 20
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install -e ".[dev]"
      - run: context-md --help
      - name: Test the hooks and the launchers in Git Bash, and processes and locks
        run: python -m pytest tests/platforms
