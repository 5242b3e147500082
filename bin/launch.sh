# Starts contextmd's Python code: "$1" is a module of contextmd_hooks.hooks, or "cli".
#
# Callers source this file. That saves a second shell, and works when an install has lost
# the run bits. Claude Code blocks on exit 2, which sh and Python also use for a missing
# file, so the code is started with -c and the only exit 2 is the deliberate one at the end.

cmd_root=${cmd_root:-$CLAUDE_PLUGIN_ROOT}
cmd_state=${CONTEXTMD_STATE_DIR:-$HOME/.omc/state/contextmd}
cmd_python=${CONTEXTMD_PYTHON-}

if [ "$1" != cli ]; then
    # A short cut for the usual spellings. core/switches.py decides for the rest.
    case ${CONTEXTMD_DISABLE-} in 1 | [Tt][Rr][Uu][Ee] | [Yy][Ee][Ss] | [Oo][Nn]) exit 0 ;; esac
elif [ -r "${cmd_wheel:=${XDG_DATA_HOME:-$HOME/.local/share}/contextmd/wheel-python.sh}" ]; then
    . "$cmd_wheel"
    cmd_python=${CONTEXTMD_PYTHON-}
fi

# Version-manager shims cost several interpreter starts, so the real binary is remembered.
if [ -z "$cmd_python" ] && [ -r "$cmd_state/.python" ]; then
    IFS= read -r cmd_python <"$cmd_state/.python"
fi

if [ ! -f "$cmd_python" ] || [ ! -x "$cmd_python" ]; then
    cmd_python=
    # What has failed is noted for each Claude Code process, so a stub is not started by every hook.
    cmd_failures=$cmd_state/.no-python-${CLAUDE_PID:-$PPID}
    for cmd_name in python3 python python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 py; do
        # Found and asked from /, so that the project's .python-version has no say.
        cmd_path=$(cd / && command -v "$cmd_name") || continue
        # Without the developer tools, macOS has a stub here that opens a dialog.
        if [ "$cmd_path" = /usr/bin/python3 ] && command -v xcode-select >/dev/null; then
            xcode-select -p >/dev/null 2>&1 </dev/null || continue
        fi
        # A command that the user types tries everything again. The rest try only what is new.
        if { [ "$1" != cli ] || [ "$*" = 'cli statusline' ]; } && [ -r "$cmd_failures/$cmd_name" ]; then
            IFS= read -r cmd_failed <"$cmd_failures/$cmd_name"
            [ "$cmd_failed" = "$cmd_path" ] && [ ! "$cmd_path" -nt "$cmd_failures/$cmd_name" ] && continue
        fi
        cmd_python=$(cd / && "$cmd_path" -I -S -c '
import os, sys
assert sys.version_info >= (3, 9)
path = os.path.realpath(getattr(sys, "_base_executable", None) or sys.executable)
sys.stdout.buffer.write(os.fsencode(path.replace(os.sep, "/")))' 2>/dev/null </dev/null) &&
            [ -x "$cmd_python" ] && break
        cmd_python=
        (umask 077 && command -p mkdir -p "$cmd_failures" && printf '%s\n' "$cmd_path" >"$cmd_failures/$cmd_name") 2>/dev/null
    done
    (
        umask 077
        [ -n "$cmd_python" ] && command -p mkdir -p "$cmd_state" &&
            printf '%s\n' "$cmd_python" >"$cmd_state/.python.$$" &&
            command -p mv -f "$cmd_state/.python.$$" "$cmd_state/.python"
    ) 2>/dev/null
fi

if [ -z "$cmd_python" ]; then
    cmd_problem='contextmd needs Python 3.9 or newer and found none on PATH. Install it from python.org or your package manager.'
    if [ "$1" = cli ]; then
        echo "error: $cmd_problem" >&2
        exit 2
    fi
    # Once for each Claude Code process. What the waking hook and the mod's bridge print is never shown.
    if [ "${2-}" != --wake ] && [ "$1" != bridge ] &&
        (umask 077 && command -p mkdir -p "$cmd_failures" && command -p mkdir "$cmd_failures/told") 2>/dev/null; then
        printf '{"systemMessage": "%s Until then its hooks are off. You may have to restart Claude Code afterwards."}\n' "$cmd_problem"
    fi
    exit 0
fi

if [ "$*" = 'cli statusline' ]; then
    cmd_start='from contextmd_hooks.cli.sessions.statusline import main; main()'
elif [ "$1" = cli ]; then
    cmd_start='from contextmd_hooks.bootstrap import main; main()'
else
    cmd_start="from contextmd_hooks.hooks.$1 import main; main()"
fi
cmd_waking="$1 ${2-}"
shift
# With Python's own threshold, the garbage collector runs several times during an idle hook's imports.
set -- -c "import gc, sys; gc.set_threshold(20000); sys.path.append(sys.argv.pop(1)); $cmd_start" "$cmd_root" "$@"
[ -w "$cmd_root/contextmd_hooks" ] || set -- -X "pycache_prefix=$cmd_state/.bytecode" "$@"

if [ "$cmd_waking" != 'session_start_queue --wake' ]; then
    exec "$cmd_python" -I -S -X utf8 "$@"
fi
# 75 is claude.protocol.WAKE: work was claimed for this session, so start a turn.
"$cmd_python" -I -S -X utf8 "$@"
[ $? = 75 ] && exit 2
exit 0
