<% import "github/steps.yml" as steps %>
# Written by `context-md init --workflows`.
name: Task check
on:
  issues:
    types: [opened]
permissions: {}
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      issues: write
      pull-requests: read
    steps:
<= steps.start() =>
      - name: Say what a stranger would miss
        env:
          GH_TOKEN: ${{ github.token }}
          CONTEXTMD_MODE: hybrid
          NUMBER: ${{ github.event.issue.number }}
        run: |
          <= steps.sync(" --pull") =>
          local_number=$(context-md issue list --status all --json | jq ".[] | select(.github == $NUMBER) | .number")
          report="$RUNNER_TEMP/report.txt"
          context-md validate "$local_number" --task >"$report" && exit 0
          [ $? = 1 ]
          { printf 'This issue is not yet one that a stranger could do.\n\n'; sed 's/^/    /' "$report"; printf '\nEdit it to mend these.\n'; } |
            gh api --silent "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --field body=@-
