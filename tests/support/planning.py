"""A `.planning/` folder in the shape that GSD keeps, and ways to see what a command changed in it."""

import difflib

ROADMAP = ".planning/ROADMAP.md"
STATE = ".planning/STATE.md"
REQUIREMENTS = ".planning/REQUIREMENTS.md"

GSD_ROADMAP = """# Roadmap: Ledger

## Milestones

- ✅ **v1.0 Books** - Phases 1-1 (shipped 2026-01-10)
- 🚧 **v1.1 Tax & Export** - Phases 2-3 (in progress)
- 📋 **v2.0 Teams** - Phases 4-4 (planned)

## Phases

<details>
<summary>✅ v1.0 Books (Phases 1-1) - SHIPPED 2026-01-10</summary>

- [x] Phase 1: Accounts

</details>

### 🚧 v1.1 Tax & Export (In Progress)

- [ ] **Phase 2: Rates** - a rate for each region
- [ ] **Phase 3: Export** - rows out

#### Phase 2: Rates
**Goal**: Each sale is taxed
**Requirements**: TAX-01, TAX-02

#### Phase 3: Export
**Goal**: The books can leave
**Requirements**: OUT-01

### 📋 v2.0 Teams (Planned)

#### Phase 4: Roles
**Goal**: People share a ledger

## Progress

| Phase | Milestone | Plans Complete | Status | Completed |
|-------|-----------|----------------|--------|-----------|
| 1. Accounts | v1.0 | 1/1 | Complete | 2026-01-10 |
| 2. Rates | v1.1 | 1/2 | In progress | - |
| 3. Export | v1.1 | 0/TBD | Not started | - |
| 4. Roles | v2.0 | 0/TBD | Not started | - |
"""
GSD_STATE = """---
gsd_state_version: 1.0
milestone: v1.1
milestone_name: Tax & Export
current_phase: 2
current_phase_name: Rates
status: executing
last_updated: "2026-02-01T10:00:00.000Z"
last_activity: 2026-02-01
last_activity_desc: Began the second plan
progress:
  total_phases: 2
  completed_phases: 0
  total_plans: 2
  completed_plans: 1
  percent: 0
---

# Project State

## Current Position

Phase: 2 of 3 (Rates)
Plan: 2 of 2
Status: Executing Phase 2
Last activity: 2026-02-01 — Began the second plan

Progress: [░░░░░░░░░░] 0%
"""
GSD_REQUIREMENTS = """# Requirements

### Rate history

- [ ] **TAX-01**: A region has a rate
- [ ] **TAX-02**: A rate has a first day
- [ ] **TAX-010**: Not to be taken for TAX-01
- [ ] **OUT-01**: Rows show the rate of TAX-02

| Requirement | Phase | Status |
|-------------|-------|--------|
| TAX-01 | Phase 2 | Pending |
| TAX-02 | Phase 2 | In Progress |
| OUT-01 | Phase 3 | Pending |
"""


def lay_plans(world, folder, plans, summaries):
    for kind, count in (("PLAN", plans), ("SUMMARY", summaries)):
        for number in range(1, count + 1):
            world.write(f".planning/phases/{folder}/{folder[:2]}-{number:02}-{kind}.md", f"# {kind}\n")


def lay_gsd_project(world):
    """Phase 1 has shipped, and the last plan of phase 2 has just been carried out."""
    world.write(ROADMAP, GSD_ROADMAP)
    world.write(STATE, GSD_STATE)
    world.write(REQUIREMENTS, GSD_REQUIREMENTS)
    world.write(".planning/config.json", {})
    lay_plans(world, "01-accounts", 1, 1)
    lay_plans(world, "02-rates", 2, 2)


def contents(world):
    return {path: path.read_bytes() for path in (world.project / ".planning").rglob("*") if path.is_file()}


def new_lines(before, after):
    return [line[2:] for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line.startswith("+ ")]
