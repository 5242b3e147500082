"""A small plan in each format."""

import json

PLAIN = """# Ledger export

Amounts are whole cents.

- [x] Read the ledger
* [ ] Write rows
  Quote a field that holds a comma.
  - [ ] a step
1. [ ] Add the command

```markdown
- [ ] an example
```

<!--
- [ ] a comment
-->

> - [ ] a quotation

- [2026-01-29] a note
- [P] a tag
- [x](https://example.com) a link

## Success criteria

- [ ] A spreadsheet opens it
"""

RALPH = """# Fix plan

## Low Priority
- [ ] Tidy the help

## High Priority
- [ ] 10 fixtures
- [ ] Mend the café menu

## Optional chaining
- [ ] Parse it

## Nice to have
- [ ] Colours

## Completed
- [X] Set up
"""

SPEC_KIT = """---
description: "Tasks"
---
# Tasks: Export

## Phase 1: Setup

- [x] T001 Create the package
- [ ] T002 [P] Add the linter

## Phase 2: User Story 1 (Priority: P1)

- [ ] T003 [P] [US1] Write rows in src/rows.py (depends on T005)
- [ ] T004 [US1] Add the command (depends on T001-T003)
- [ ] T005 [US1] Model a row

### Tests (OPTIONAL - only if requested)

- [ ] T006 Fuzz it
"""

OPENSPEC = "## 1. Rows\n\n- [x] 1.1 Model a row\n- [ ] 1.2 Write rows\n\n## 2. Command\n\n- [ ] 2.1 Add it\n"

KIRO = """# Implementation Plan

- [x] 1. Set up
  - [x] 1.1 Create the package
  - [ ]* 1.2 Property tests

- [-] 2. Write rows
  - [ ] 2.1 Quote commas
    - _Requirements: 1.1_

- [ ]* 3. Fuzz it
- [ ] 4. Add the command
  - Depends on: 2.1
"""

TASK_HEADINGS = """# Export

## Validation Commands
- `touch ran-from-the-plan`
- `true`

### Task 1: Model a row
- [x] write the class
- [x] test it

### Task 2.5: Write rows
**Files:** src/rows.py

- [x] **Step 1: a failing test**

```python
# - [ ] not a step
```

- [ ] **Step 2: make it pass**

### Task 2a: Add the command
- [ ] do it

## Success criteria
- [ ] It is fast
"""

PRD = json.dumps(
    {
        "project": "ledger",
        "branchName": "ralph/export",
        "userStories": [
            {"id": "US-001", "title": "Add the command", "priority": 2, "passes": False, "notes": ""},
            {"id": "US-002", "title": "Write rows", "acceptanceCriteria": ['"passes": false'], "priority": 1},
            {"id": "US-003", "description": "Set up the café", "passes": True},
        ],
    },
    indent=2,
    ensure_ascii=False,
)

FEATURES = json.dumps(
    [
        {"category": "functional", "description": "Rows are written", "steps": ["Export", "Open"], "passes": False},
        {"category": "functional", "description": "Rows are written", "steps": ["Twice"], "passes": False},
        {"category": "style", "description": "Help is tidy", "steps": [], "passes": True},
    ]
)

_TASKS = [
    {"id": 1, "title": "Set up", "status": "done", "dependencies": []},
    {"id": "2", "title": "Add the command", "status": "pending", "priority": "high", "dependencies": ["3.1", 5]},
    {
        "id": 3,
        "title": "Write rows",
        "details": "Quote commas.",
        "testStrategy": "A round trip.",
        "subtasks": [{"id": 1, "title": "Model a row", "status": "pending"}],
        "status": "in-progress",
        "priority": "low",
        "dependencies": [1],
    },
    {"id": 4, "title": "Colours", "status": "deferred"},
    {"id": 5, "title": "XML", "status": "cancelled"},
]
TASK_MASTER = json.dumps({"master": {"tasks": _TASKS, "metadata": {"created": "2026-01-01"}}}, indent="\t")
UNTAGGED = json.dumps({"tasks": _TASKS}, indent=2)


def _link(kind, target):
    return {"depends_on_id": target, "type": kind}


_BEADS = [
    {"id": "ex-1", "title": "Export", "status": "open", "priority": 2, "issue_type": "epic"},
    {
        "id": "ex-1.1",
        "title": "Add the command",
        "description": "Call it export.",
        "status": "in_progress",
        "priority": 3,
        "issue_type": "task",
        "labels": ["cli"],
        "dependencies": [_link("parent-child", "ex-1"), _link("blocks", "ex-2"), _link("related", "ex-3")],
    },
    {"id": "ex-2", "title": "Commas split rows", "status": "open", "priority": 0, "issue_type": "bug"},
    {"id": "ex-3", "title": "Set up", "status": "closed", "priority": 2, "issue_type": "chore"},
    {"id": "ex-4", "title": "Gone", "status": "tombstone"},
]
BEADS = "".join(json.dumps(issue) + "\n" for issue in _BEADS)

TICKABLE = {
    "plan.md": PLAIN,
    "fix_plan.md": RALPH,
    "spec-kit.md": SPEC_KIT,
    "openspec.md": OPENSPEC,
    "kiro.md": KIRO,
    "headings.md": TASK_HEADINGS,
    "prd.json": PRD,
    "feature_list.json": FEATURES,
    "tasks.json": TASK_MASTER,
    "untagged.json": UNTAGGED,
}
EVERY = {**TICKABLE, "issues.jsonl": BEADS}

# How people's editors save a text.
SAVED_AS = {
    "utf-8": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank lines round it": lambda text: f"\n\n{text}\n\n".encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
}


def checklist(*names):
    """An item for each name, which asks for a file of that name."""
    items = "".join(f"- [ ] T{number:03} Make {name}\n" for number, name in enumerate(names, 1))
    return f"# Files\n\nEach holds its own name.\n\n{items}"
