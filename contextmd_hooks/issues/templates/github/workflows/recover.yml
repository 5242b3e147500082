<% import "github/steps.yml" as steps %>
# Written by `context-md init --workflows`.
name: Recover dead claims
on:
  schedule:
    - cron: "22 */6 * * *"
  workflow_dispatch:
permissions: {}
concurrency: contextmd-recover
jobs:
  recover:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
<= steps.start() =>
<= steps.fetch_issues() =>
      - name: Free the issues whose lease has run out
        env:
          CONTEXTMD_MODE: local
        run: context-md subagent recover
