<% import "github/steps.yml" as steps %>
# Written by `context-md init --workflows`.
name: Metrics
on:
  schedule:
    - cron: "11 0 * * *"
  workflow_dispatch:
permissions: {}
jobs:
  collect:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
<= steps.start() =>
<= steps.fetch_issues() =>
<= steps.notice_merges() =>
      - name: Collect
        run: |
          context-md metrics export --format json --output "$RUNNER_TEMP/metrics/metrics.json"
          context-md metrics export --format csv --output "$RUNNER_TEMP/metrics/metrics.csv"
          context-md metrics show | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: metrics
          path: ${{ runner.temp }}/metrics
