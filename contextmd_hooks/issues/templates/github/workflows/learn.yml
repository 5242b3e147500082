<% import "github/steps.yml" as steps %>
# Written by `context-md init --workflows`.
name: Learn from failures
on:
  schedule:
    - cron: "17 0 1 * *"
  workflow_dispatch:
permissions: {}
jobs:
  learn:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    steps:
<= steps.start() =>
<= steps.fetch_issues() =>
<= steps.notice_merges() =>
      - name: Propose lessons in a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          branch=$(context-md metrics learn --apply --json | jq -r '.branch // empty')
          if [ -z "$branch" ] || git ls-remote --exit-code origin "refs/heads/$branch"; then exit 0; fi
          git push --quiet origin "$branch"
          gh api --silent "repos/$GITHUB_REPOSITORY/pulls" --raw-field "head=$branch" --raw-field "base=$GITHUB_REF_NAME" \
            --raw-field "title=$(git log -1 --format=%s "$branch")" --raw-field "body=$(git log -1 --format=%b "$branch")"
