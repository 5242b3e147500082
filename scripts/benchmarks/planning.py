"""Reading a very large roadmap."""

from __future__ import annotations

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
