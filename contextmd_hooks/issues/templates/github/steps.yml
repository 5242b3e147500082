<% macro start(ref="") %>
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
<% if ref %>
          ref: <= ref =>
<% endif %>
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install contextmd
        env:
          PACKAGE: ${{ vars.CONTEXTMD_PACKAGE }}
        run: |
          pip install --quiet "${PACKAGE:?Set the repository variable CONTEXTMD_PACKAGE to where pip finds contextmd}"
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
<%- endmacro %>

<# Exit code 1 is a conflict or a warning, which the log shows. #>
<% macro sync(options="") %>context-md sync<= options => || [ $? = 1 ]<% endmacro %>

<% macro fetch_issues() %>
      - name: Fetch the issues
        env:
          CONTEXTMD_MODE: local
        run: <= sync(" --pull") =>
<%- endmacro %>

<% macro notice_merges() %>
      - name: Notice merges
        run: context-md status >/dev/null
<%- endmacro %>
