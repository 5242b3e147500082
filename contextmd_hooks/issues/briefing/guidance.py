"""The role instructions and the skills for an issue: the repository's own, over the ones we ship."""

from __future__ import annotations

import glob
import os
import re

from ...core import files, front_matter, paths
from ..store.model import Issue

ROUTING = {
    "api": ("api-design", "security", "testing", "documentation"),
    "database": ("database", "security", "testing"),
    "security": ("security", "configuration", "testing", "type-safety", "logging"),
    "frontend": ("frontend", "react", "testing", "documentation"),
    "bug": ("error-handling", "testing", "logging"),
    "performance": ("performance", "database", "testing", "logging"),
    "ai": ("ai-agents", "security"),
}
DEFAULT = ("testing", "security", "documentation")
# Other names under which repositories keep the same skill.
_SYNONYMS = {
    "api": "api-design",
    "db": "database",
    "docs": "documentation",
    "test": "testing",
    "tests": "testing",
    "config": "configuration",
    "ai": "ai-agents",
    "ai-agent-development": "ai-agents",
    "frontend-ui": "frontend",
    "errors": "error-handling",
    "logging-monitoring": "logging",
}


def override_path(role: str) -> str:
    return f".github/agents/{role}.agent.md"


def _own(root: str, path: str) -> str | None:
    """A file of the repository; not one that a link leads out to."""
    return files.read_text(path) if paths.inside(path, root) and os.path.isfile(path) else None


def without_front_matter(content: str) -> str:
    return front_matter.split(content).body.strip()


def shipped_role(role: str) -> str:
    return files.read_text(os.path.join(paths.plugin_files(), "agents", f"{role}.md")) or ""


def role_instructions(root: str, role: str) -> str:
    return without_front_matter(_own(root, os.path.join(root, override_path(role))) or shipped_role(role))


def skills(root: str, issue: Issue) -> dict[str, str]:
    """Each skill, whole. A label also picks the repository's skill of the same name."""
    own: dict[str, str] = {}
    for folder in (".github/skills", ".claude/skills"):
        for pattern in ("*.md", "*/*/SKILL.md", "*/SKILL.md"):
            for path in sorted(glob.glob(os.path.join(glob.escape(root), folder, pattern))):
                name = os.path.basename(os.path.dirname(path) if path.endswith("SKILL.md") else path[:-3]).lower()
                if paths.inside(path, root):
                    own[_SYNONYMS.get(name := name.lstrip("0123456789-"), name)] = path
    labels = [re.split(r"[:/]", label.lower())[-1].strip() for label in (*issue.labels, issue.type)]
    routed = [name for label in labels for name in ROUTING.get(label, ())]
    named = [name for label in labels if (name := _SYNONYMS.get(label, label)) in own]
    shipped = os.path.join(os.path.dirname(__file__), "skills")
    return {
        name: without_front_matter(files.read_text(own.get(name) or os.path.join(shipped, f"{name}.md")) or "")
        for name in dict.fromkeys([*(routed or DEFAULT), *named])
    }
