<% import "github/steps.yml" as steps %>
# Written by `context-md init --workflows`.
name: Stuck work
on:
  schedule:
    - cron: "7 */6 * * *"
  workflow_dispatch:
permissions: {}
concurrency: contextmd-stuck
jobs:
  escalate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
      issues: write
      pull-requests: read
    steps:
<= steps.start() =>
      - name: Escalate what has gone quiet
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          <= steps.sync(" --pull") =>
          context-md issue stuck --escalate
          <= steps.sync() =>
