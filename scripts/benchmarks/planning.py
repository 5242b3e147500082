"""Reading a very large roadmap or plan."""

from __future__ import annotations

import json

from .measure import CLI, Case, Report, Scratch


def large_roadmap(scratch: Scratch, report: Report) -> None:
    scratch.build_environment()
    details = (
        "**Success Criteria**:\n" + "  1. Something that can be seen is true\n" * 8 + "- [ ] 01-PLAN.md - a plan\n\n"
    )
    numbers = range(1, 4600)
    content = "".join(f"- [ ] **Phase {n}: Name** - what it is for\n" for n in numbers)
    content += "".join(f"### Phase {n}: Name\n**Goal**: Goal {n}\n**Requirements**: A-{n}\n{details}" for n in numbers)
    (scratch.project / ".planning").mkdir()
    (scratch.project / ".planning/ROADMAP.md").write_text(content)
    seconds = scratch.times({"": Case([CLI, "plan", "phase", "4000", "--json"], expect="A-4000")}, 7)[""]
    report.row(f"plan phase, {len(content) / 2**20:.1f} MB roadmap", seconds, "s", 1)


def large_plan(scratch: Scratch, report: Report) -> None:
    scratch.build_environment()
    plans = {"small.md": _checklist(5), "tasks.md": _checklist(5000), "prd.json": _stories(5000)}
    cases = {}
    for name, content in plans.items():
        (scratch.project / name).write_text(content)
        total = 5 if name == "small.md" else 5000
        cases[name] = Case([CLI, "plan", "items", name, "--json"], expect=f'"total": {total},')
    seconds = scratch.times(cases, 11)
    for name in ("tasks.md", "prd.json"):
        note = f"{seconds[name] / seconds['small.md']:.1f} times a plan of five"
        report.row(f"plan items, 5,000 in {name}", seconds[name], "s", 1, note=note)


def _checklist(count: int) -> str:
    """Each item has a dependency and a line under it, and every 50 have a heading."""
    lines = ["- [ ] T0001 Set up"]
    for n in range(2, count + 1):
        if n % 50 == 0:
            lines.append(f"\n## Phase {n // 50}\n")
        lines.append(f"- [ ] T{n:04} [P] [US1] Write part {n} in src/part{n}.py (depends on T{n - 1:04})")
        lines.append("  - Done when its tests pass")
    return "\n".join(lines)


def _stories(count: int) -> str:
    story = {"description": "As a user I want this part.", "acceptanceCriteria": ["It works", "Its tests pass"]}
    stories = [{"id": f"US-{n}", "title": f"Part {n}", **story, "priority": n, "passes": False} for n in range(count)]
    return json.dumps({"userStories": stories}, indent=2)
