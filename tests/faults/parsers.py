"""Every parser of text that people or models write, as a function of that text and a scratch folder."""

from contextlib import suppress

from contextmd_hooks.claude import entries, instructions, messages, transcript
from contextmd_hooks.core import redact, settings
from contextmd_hooks.core.errors import Error
from contextmd_hooks.issues.briefing import guidance, named_files, task_rules
from contextmd_hooks.issues.gate import coverage, deliverables
from contextmd_hooks.issues.github import data
from contextmd_hooks.issues.reports import stuck
from contextmd_hooks.issues.store import blockers, body
from contextmd_hooks.issues.store.model import Issue
from contextmd_hooks.planning import fields, lists, roadmap, todos, yaml_values
from contextmd_hooks.planning.document import Document
from contextmd_hooks.planning.plans import order, reading, repair
from contextmd_hooks.session.handoff import current_task, handoff_file, injection, lasting, notes_file, prose
from contextmd_hooks.session.handoff.recent import Recent
from contextmd_hooks.session.handoff.recorder import Recorder
from contextmd_hooks.session.queue import queue_format
from contextmd_hooks.session.words import commands, keywords, markers, next_up

PIECES = [
    *"\n\r\t :|#*_-`\"'[]{}()<>,.=@/\\&!1aA\0\xa0\ufeff😀²",
    *("\n", "\n\n", "---\n", "```", "~~~", "<!--", "-->", "<details>", "</details>", "## ", "- ", "- [ ] ", "- [x] ", "**", "> ", "|---|"),
    *("ralph:", " --until ", "cancelomc", "stop", "switch to ", "Next Up", "/gsd:plan", "CONTEXTMD_DONE", "password=", "sk-", "://"),
    *("Phase 1", "Phase 3.1: ", "Plan: ", "plan: ", "Goal:", "Requirements: ", "A-01", " through ", "Status", "title: ", "files: "),
    *("&#10;", "&#55296;", "Decision: "),
    *("## References\n", "## Dependencies\n", "## Acceptance Criteria\n", "## Blockers\n", "#12", "depends on ", "Provides: "),
    *('{"task":', '{"context":', '"warn_at":', '"version":', "1e999", "SF:", "LF:", "LH:", '<coverage line-rate="', "stuck_threshold: "),
    *("## The conversation\n", "User:\n", "## Dead ends\n", " (2026-01-01)", "  at ", "Let me "),
    *("## Request\n", "version: ", "@a.md", "-----BEGIN PRIVATE KEY-----", "left_out: ", "2026-02-30", "!!binary ", "*a", "0x_"),
]  # fmt: skip


def saved(folder, name, text):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode("utf-8", "replace"))
    return str(path)


def document(text):
    return Document(text.encode("utf-8", "replace"))


def prompt(text, _):
    return (
        *(parse(text, dict) for parse in (keywords.mode_request, keywords.is_cancel, keywords.is_continue)),
        *(parse(text) for parse in (keywords.handoff_request, keywords.asks_broad_search, messages.is_machine_text)),
        *(
            parse(text)
            for parse in (messages.slash_command, markers.claims_done, next_up.command, keywords.split_until)
        ),
    )


def issue_body(text, _):
    parsed, issue = body.parse(text), Issue(number=1, title="", body=text)
    named = [body.paths_in(entry.text) for section in parsed.sections for entry in parsed.entries(section)]
    judged = (
        task_rules._criteria(parsed),
        task_rules._stranger(issue, parsed),
        named_files.in_section(parsed, body.REFERENCES, bool),
    )
    return named, judged, parsed.dependencies(), stuck.threshold(issue), blockers.of(issue)


def phases(text, _):
    parsed = roadmap.Roadmap(document(text))
    return [
        (parsed.goal(phase), parsed.requirement_ids(phase), parsed.after(phase), parsed.tick(phase, "today"))
        for phase in parsed.phases[:3]
    ]


def field(text, _):
    parsed = document(text)
    fields.put(parsed, "Plan", "new: value")
    assert fields.get(parsed, "Plan") == "new: value"


def blocker(text, _):
    lists.add(parsed := document(text), "blocker", "a new one")
    assert b"a new one" in parsed.to_bytes()


def from_github(text, _):
    written = data.Written(id=1, node_id="", body=text, created_at="", updated_at="")
    return written.text, written.marker


def transcript_rows(text, folder):
    path = saved(folder, "t.jsonl", text)
    recorder = Recorder(Recent({}), continues_work=False)
    batches = entries.Reader(path, 0, commands.is_about_the_work).batches()
    return [recorder.add(batch) for batch in batches], vars(transcript.last_count(path))


def handoff(text, folder):
    notes = notes_file.read(saved(folder, "notes.md", text))
    parts = injection.parts(handoff_file.read(saved(folder, "h.md", text)), notes, "handoff-resumed", "", most=2)
    assert all(len(part.encode("utf-16-le", "surrogatepass")) <= 20_000 for part in parts)


def message(text, _):
    return (
        *(prose.squeeze_traces(text + "\n" * 5), prose.substance(text), current_task.choose([text], [text])),
        *(lasting.in_a_wrap_up(text), prose.offers_a_choice(text[-600:])),
    )


def configuration(text, folder):
    saved(folder, ".claude/contextmd.json", text)
    return settings.Settings(str(folder)).problems, settings.check("context.window", text)


def claude_md(text, folder):
    saved(folder, "CLAUDE.md", text)
    return instructions.parts(str(folder), str(folder))


def plan(text, _):
    for content in (text, f"- [ ] {text}\n{text}", f"## Task 1: {text}\n- [ ] a", f'[{{"title": "a"}}, {text}]'):
        with suppress(Error):
            read = reading.parse(content.encode("utf-8", "replace"), "plan")
            read.with_done([item.label for unit in order.units(read.items, "section") for item in unit.items], True)
            repair.repair(read, text.encode("utf-8", "replace"), "plan", [])


PARSERS = {
    "prompt": prompt,
    "queue": lambda text, _: queue_format.parse(text, "queue.json"),
    "settings": configuration,
    "transcript": transcript_rows,
    "handoff": handoff,
    "message": message,
    "CLAUDE.md": claude_md,
    "secrets": lambda text, _: redact.redact(text),
    "field": field,
    "front matter": lambda text, _: (
        yaml_values.find(document(f"---\nplan: {text}\n---\n"), "plan"),
        yaml_values.quoted(text),
    ),
    "blocker": blocker,
    "roadmap": phases,
    "plan": plan,
    "todo": lambda text, folder: todos.read(saved(folder, "todo.md", text), todos.PENDING),
    "issue": issue_body,
    "GitHub": from_github,
    "review": lambda text, _: (deliverables.decision(text), guidance.without_front_matter(text)),
    "coverage": lambda text, folder: coverage.percent(saved(folder, "coverage", text)),
}
