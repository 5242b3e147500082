"""The role instructions and the skills for an issue: the repository's own if it has them, or else ours."""

from __future__ import annotations

import glob
import os
import re

from ...claude.skills import PROJECT_SKILLS
from ...core import files, front_matter, paths
from ..store.model import Issue

_SKILLS_BY_LABEL = {
    "api": ("api-design", "security", "testing", "documentation"),
    "database": ("database", "security", "testing"),
    "security": ("security", "configuration", "testing", "type-safety", "logging"),
    "frontend": ("frontend", "react", "testing", "documentation"),
    "bug": ("error-handling", "testing", "logging"),
    "performance": ("performance", "database", "testing", "logging"),
    "ai": ("ai-agents", "security"),
}
_DEFAULT_SKILLS = ("testing", "security", "documentation")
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
# Of two skills with the same name, the one that is found later wins.
_SKILL_FOLDERS = (".github/skills", PROJECT_SKILLS)
_SKILL_PATTERNS = ("*.md", "*/*/SKILL.md", "*/SKILL.md")
_SHIPPED_SKILLS = os.path.join(os.path.dirname(__file__), "skills")


def override_path(role: str) -> str:
    return f".github/agents/{role}.agent.md"


def shipped_role(role: str) -> str:
    return files.read_text(os.path.join(paths.plugin_files(), "agents", f"{role}.md")) or ""


def role_instructions(root: str, role: str) -> str:
    content = _role_override(root, role) or shipped_role(role)
    return without_front_matter(content)


def _role_override(root: str, role: str) -> str | None:
    """The repository's instructions for a role. A link that leads out of the repository is not followed."""
    path = os.path.join(root, override_path(role))
    if paths.inside(path, root) and os.path.isfile(path):
        return files.read_text(path)
    return None


def without_front_matter(content: str) -> str:
    return front_matter.split(content).body.strip()


def skills(root: str, issue: Issue) -> dict[str, str]:
    """The whole text of each skill that the issue calls for, by name."""
    own_skills = _repository_skills(root)
    texts = {}
    for name in _skill_names(issue, own_skills):
        path = own_skills.get(name) or os.path.join(_SHIPPED_SKILLS, f"{name}.md")
        texts[name] = without_front_matter(files.read_text(path) or "")
    return texts


def _skill_names(issue: Issue, own_skills: dict[str, str]) -> list[str]:
    labels = [_without_prefix(label) for label in (*issue.labels, issue.type)]

    names: list[str] = []
    for label in labels:
        names.extend(_SKILLS_BY_LABEL.get(label, ()))
    if not names:
        names.extend(_DEFAULT_SKILLS)

    # A label also picks the repository's skill of the same name.
    for label in labels:
        name = _SYNONYMS.get(label, label)
        if name in own_skills:
            names.append(name)
    return list(dict.fromkeys(names))


def _without_prefix(label: str) -> str:
    """Both `area:API` and `area/api` give `api`."""
    return re.split(r"[:/]", label.lower())[-1].strip()


def _repository_skills(root: str) -> dict[str, str]:
    """The path of each skill that the repository has, by name."""
    found = []
    for folder in _SKILL_FOLDERS:
        for pattern in _SKILL_PATTERNS:
            found += sorted(glob.glob(os.path.join(glob.escape(root), folder, pattern)))
    return {_skill_name(path): path for path in found if paths.inside(path, root)}


def _skill_name(path: str) -> str:
    """Both `01-docs.md` and `docs/SKILL.md` give `documentation`."""
    if path.endswith("SKILL.md"):
        name = os.path.basename(os.path.dirname(path))
    else:
        name = os.path.basename(path).removesuffix(".md")
    name = name.lower().lstrip("0123456789-")
    return _SYNONYMS.get(name, name)
