<% import "github/steps.yml" as steps %>
# Written by `context-md init --workflows`.
name: Gate
on: pull_request
permissions: {}
concurrency:
  group: contextmd-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  gate:
    if: startsWith(github.head_ref, 'issue-') || startsWith(github.head_ref, 'epic-')
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      # The base is checked out, because its settings decide the gate. Add what your checks need after these steps.
<= steps.start("${{ github.base_ref }}") =>
<= steps.fetch_issues() =>
      - name: Check the Definition of Done
        env:
          BRANCH: ${{ github.head_ref }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          [[ $BRANCH =~ ^(issue|epic)-([0-9]+)(-|$) ]] || exit 0
          git fetch --quiet origin "$COMMIT"
          context-md validate "${BASH_REMATCH[2]}" --dod --commit "$COMMIT"
