<% import "github/steps.yml" as steps %>
# Written by `context-md init --workflows`.
# A Pages site may be public even if the repository is private, and the dashboard shows the issues, their comments and their cost.
name: Dashboard
on:
  schedule:
    - cron: "41 0 * * *"
  workflow_dispatch:
permissions: {}
concurrency: contextmd-pages
jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
<= steps.start() =>
<= steps.fetch_issues() =>
<= steps.notice_merges() =>
      - run: context-md dashboard --html "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
