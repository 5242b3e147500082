<% import "github/steps.yml" as steps %>
# Written by `context-md init --workflows`.
name: Workers
on:
  workflow_dispatch:
    inputs:
      workers:
        description: How many machines share the ready issues
        type: choice
        options: ["1", "2", "4", "8"]
        default: "2"
      max-cost:
        description: The most that each may spend, in US dollars
        default: "20"
      allowed-tools:
        description: What the model may use without asking, besides edits
        default: Bash(git add:*),Bash(git commit:*),Bash(context-md:*)
permissions: {}
jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      workers: ${{ steps.count.outputs.workers }}
    steps:
      - id: count
        env:
          WORKERS: ${{ inputs.workers }}
        run: echo "workers=[$(seq -s, "$WORKERS")]" >>"$GITHUB_OUTPUT"
  work:
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 350
    permissions:
      contents: write
      issues: write
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        worker: ${{ fromJSON(needs.plan.outputs.workers) }}
    steps:
<= steps.start() =>
      - name: Install Claude Code
        run: npm install --global @anthropic-ai/claude-code
      - name: Work through the ready issues
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
          MAX_COST: ${{ inputs.max-cost }}
          TOOLS: ${{ inputs.allowed-tools }}
        run: context-md run --issues --max-cost "$MAX_COST" -- --permission-mode acceptEdits --allowedTools "$TOOLS"
      # The machine is thrown away, so commits that were not completed are kept with the run.
      - name: Bundle unfinished work
        if: ${{ failure() || cancelled() }}
        run: git bundle create "$RUNNER_TEMP/unfinished.bundle" --branches --not --remotes || true
      - uses: actions/upload-artifact@v4
        if: ${{ failure() || cancelled() }}
        with:
          name: unfinished-${{ matrix.worker }}
          path: ${{ runner.temp }}/unfinished.bundle
          if-no-files-found: ignore
