import sys

from ..support.world import ROOT


def test_the_benchmark_scores_a_file_of_probes_from_a_repository_that_it_fetches(repo):
    session = repo.session()
    session.said("Build the\nexporter"), session.tool(command="cat " + "x" * 320 + " rows.csv", result="17 rows")
    session.said("We build the exporter.", isCompactSummary=True)
    commit = repo.commit({"t.jsonl": session.transcript.read_text()})
    facts = [{"fact": words, "any_of": ["absent", words]} for words in ("BUILD THE EXPORTER", "rows.csv", "17 rows")]
    probe = {"repo": "some/one", "commit": commit, "path": "t.jsonl", "cut_line": 3, "facts": facts}
    probes = repo.write("probes.json", [probe], repo.folder)

    arguments = ("probes", "--probes", probes, "--repositories", repo.project.as_uri())
    shown = repo.run(sys.executable, "-m", "scripts.benchmarks", *arguments, cwd=ROOT, code=1).stdout
    assert all(words in shown for words in ("injected 1 in", "on disk 2 in", "native 1 in", "not on disk: 17 rows"))
