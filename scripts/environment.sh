# Shared by scripts/test and .ci/run, from the repository's root.

# make_environment FOLDER PYTHON: the project and its development tools, rebuilt when pyproject.toml changes.
make_environment() {
    cmp -s pyproject.toml "$1/pyproject.toml" && return
    echo "Installing the development tools into $1 ..." >&2
    if command -v uv >/dev/null; then
        [ -x "$1/bin/python" ] || uv venv -q --python "$2" "$1"
        uv pip install -q --compile-bytecode --python "$1/bin/python" -e '.[dev]'
    else
        "$2" -m venv "$1"
        "$1/bin/python" -m pip install -q uv
        "$1/bin/uv" pip install -q --compile-bytecode --python "$1/bin/python" -e '.[dev]'
    fi
    cp pyproject.toml "$1/pyproject.toml"
}

# npm_package NAME SPEC [OPTION]: SPEC installed in .cache/NAME. Without npm, the tests that need it skip.
npm_package() {
    [ -e ".cache/$1/installed" ] && return
    command -v npm >/dev/null || return 0
    echo "Installing $2 into .cache/$1 ..." >&2
    npm install --silent --no-audit --no-fund --prefix ".cache/$1" "$2" ${3-}
    : >".cache/$1/installed"
}

# conda_package NAME OTHERS...: programs from conda-forge in .cache/NAME, if micromamba is on PATH.
conda_package() {
    [ -e ".cache/$1/bin/$1" ] && return
    command -v micromamba >/dev/null || return 0
    echo "Installing $1 into .cache/$1 ..." >&2
    micromamba create -q -y -p "$PWD/.cache/$1" -c conda-forge "$@" >&2
}
