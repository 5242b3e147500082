#!/bin/sh
# Written by contextmd; `context-md init --remove-hooks` takes it out.
# The hook that was here before runs first. Python is started only if an issue is involved.
{% if hook == "pre-push" %}
input=$(cat)
feed() { [ -z "$input" ] || printf '%s\n' "$input"; }
{% endif %}
{% set piped = "feed | " if hook == "pre-push" else "" %}
status=0
if [ -x "${0%/*}/{{ chained }}" ]; then
    {{ piped }}"${0%/*}/{{ chained }}" "$@" || {{ "status=$?" if hook.startswith("post") else "exit" }}
fi

branch=$(git symbolic-ref -q HEAD)
involved=
case $branch in refs/heads/issue-[0-9]* | refs/heads/epic-[0-9]*) involved=1 ;; esac
{% if hook == "prepare-commit-msg" %}
# By post-commit, git has removed the files that show what kind of commit this is.
dir=${GIT_DIR:-.git}
[ -d "$dir" ] || dir=$(git rev-parse --git-dir)
if [ -e "$dir/SQUASH_MSG" ] || [ -e "$dir/MERGE_HEAD" ] || [ -e "$dir/CHERRY_PICK_HEAD" ]; then
    : >"$dir/contextmd-merging"
elif [ -d "$dir/reftable" ] && git rev-parse -q --verify CHERRY_PICK_HEAD >/dev/null; then
    : >"$dir/contextmd-merging" # with reftable, that one is not a file
fi
{% elif hook == "post-commit" %}
dir=${GIT_DIR:-.git}
[ -d "$dir" ] || dir=$(git rev-parse --git-dir)
if [ -e "$dir/contextmd-merging" ]; then
    rm -f "$dir/contextmd-merging"
    [ -n "$branch" ] && [ -e "$(git rev-parse --git-common-dir)/contextmd/work-in-flight" ] && involved=1
fi
{% elif hook == "post-merge" %}
[ -e "$(git rev-parse --git-common-dir)/contextmd/work-in-flight" ] && involved=1
{% elif hook == "pre-push" %}
case $input in
    *refs/heads/issue-[0-9]* | *refs/heads/epic-[0-9]*) involved=1 ;;
    "HEAD "*) ;;
    *) involved= ;;
esac
grep -Eqis '"mode" *: *"(hybrid|github)"' .claude/contextmd.json && involved=1
{% endif %}
[ -n "$involved" ] || exit $status

program={{ program }}
[ -x "$program" ] || program=$(command -v context-md)
code=127
if [ -n "$program" ]; then
    {{ piped }}"$program" git-hook {{ hook }} -- "$@"
    code=$?
fi
# Only a refusal blocks. A product that is missing or broken does not.
[ $code = 9 ] && exit 1
[ $code = 0 ] || echo "contextmd: context-md could not run, so its {{ hook }} gate was skipped." >&2
exit $status
