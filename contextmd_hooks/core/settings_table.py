"""Every setting: its type, default and meaning. The schema and the reference come from here."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Setting:
    """`kind` is bool, int, float, str, list (of strings) or dict (of strings).

    `between` bounds a number, `choices` limits a str, and a `user_only` setting is refused in a project's file.
    """

    def __init__(
        self,
        kind: type,
        default: Any,
        meaning: str,
        *,
        between: tuple[float, float] = (0, 10**9),
        choices: tuple[str, ...] = (),
        user_only: bool = False,
    ) -> None:
        self.kind = kind
        self.default = default
        self.meaning = meaning
        self.between = between
        self.choices = choices
        self.user_only = user_only


TABLE = {
    "context.window": Setting(
        int, None, "The model's context window in tokens. Unset, it is taken from Claude Code.", between=(10_000, 10**8)
    ),
    "context.max_tokens": Setting(
        int,
        None,
        "Treat the context as full at this many tokens, to turn over sooner. Under `run` the default is 200,000.",
        between=(10_000, 10**8),
    ),
    "context.warn_at": Setting(int, 25, "Warn when this percentage of the context is left.", between=(0, 99)),
    "context.wrap_up_at": Setting(int, 15, "Wrap up when this percentage of the context is left.", between=(0, 99)),
    "context.max_transcript_kb": Setting(
        int, 700, "The transcript size that counts as full when it holds no token counts.", between=(1, 10**7)
    ),
    "context.commit_staged": Setting(
        bool, None, "Commit staged work at a wrap-up. Unset, only loops and projects with `.planning/STATE.md` do."
    ),
    "context.auto_clear": Setting(
        bool, None, "Clear by itself to carry on. Unset, the mod does; `true` also uses tmux where there is no mod."
    ),
    "context.clear_delay": Setting(int, 10, "Seconds of countdown before the mod clears.", between=(0, 3600)),
    "queue.auto_start": Setting(
        bool, True, "Start a handoff or queued item with nothing typed. Off, it waits for your next prompt."
    ),
    "queue.follow_next_up": Setting(
        bool, False, 'In the terminal, queue the slash command that a closing "Next Up" block names. `run` always does.'
    ),
    "loop.max_reinforcements": Setting(
        int, 50, "How many times a loop may send the model back before it ends.", between=(1, 10_000)
    ),
    "loop.aliases": Setting(
        dict,
        {"eco": "ecomode", "ulw": "ultrawork", "끝까지": "ralph"},
        "Other words that start a mode, before a colon.",
    ),
    "loop.other_cli": Setting(
        str, "", "The coding CLI that hulw gives work to, such as `opencode run`.", user_only=True
    ),
    "checks.build": Setting(str, "", "The command that builds the project."),
    "checks.test": Setting(str, "", "The command that runs the tests."),
    "checks.lint": Setting(str, "", "The command that runs the linters."),
    "checks.docs": Setting(str, "", "The command that checks the documentation, in an issue's gate."),
    "checks.security": Setting(str, "", "The command that runs a security scan, in an issue's gate."),
    "checks.coverage_file": Setting(
        str, "", "The Cobertura or LCOV report that the tests write. Unset, the usual places are tried."
    ),
    "checks.min_coverage": Setting(int, 80, "The percentage of lines that must be covered.", between=(0, 100)),
    "checks.protect": Setting(
        list, [], "More patterns for the tests and what runs them. `!` takes one away, so `!*` first replaces them all."
    ),
    "checks.strict": Setting(
        bool, False, "Fail work that passes only with changed tests, and a gate that has an unchecked item."
    ),
    "checks.serial": Setting(bool, False, "Run gates one at a time, for checks that share a port or a database."),
    # hooks.json gives persistent-mode 3,900 s.
    "checks.timeout": Setting(int, 600, "Seconds that all the checks together may take.", between=(1, 3600)),
    "executor.max_task_attempts": Setting(
        int, 5, "Failed attempts after which a task is set aside.", between=(1, 1000)
    ),
    "run.retry_seconds": Setting(
        int, 15, "The first wait after a rate limit. It doubles, up to 15 minutes.", between=(1, 900)
    ),
    "run.idle_minutes": Setting(
        float, 30, "Minutes with no sign of life after which a run restarts its session.", between=(0.01, 10_000)
    ),
    "run.on_exit": Setting(str, "", "A command to run when a run ends, for example to notify you."),
    "run.pass_env": Setting(
        list, [], "Secret-looking variables that workers on issues may inherit; `*` is a wildcard."
    ),
    "run.lease_seconds": Setting(
        int, 600, "How long a worker's claim on an issue lasts if it is not renewed.", between=(3, 86_400)
    ),
    "review.enabled": Setting(
        bool, False, "Have each item that `run` finishes read by a fresh session, as `--review` does."
    ),
    "review.model": Setting(str, "", "The model that reviews. Unset, it is the run's."),
    "review.max_rounds": Setting(int, 2, "How many times a review's findings go back to a worker.", between=(0, 20)),
    "mode": Setting(
        str,
        "local",
        "When issues are synced with GitHub: never, with each change, or on `sync` and push.",
        choices=("local", "github", "hybrid"),
    ),
    "issues.remote": Setting(
        str, "", "The git remote that issues are shared through, or `none`. Unset, it is `origin`."
    ),
    "github.repo": Setting(
        str, "", "The GitHub repository: `owner/name`, `host/owner/name` or a URL. Unset, it is the remote's."
    ),
    "github.project": Setting(str, "", "The project whose Status follows each issue: its number, or `owner/number`."),
    "worktree.dir": Setting(str, "../worktrees/{repository}", "Where worktrees go, from the main checkout."),
    "worktree.copy": Setting(list, [], "Ignored files to copy into each worktree, such as `.env`. Patterns work."),
    "worktree.setup": Setting(str, "", "The command that makes a new worktree ready, such as `npm ci`."),
    "branching_strategy": Setting(
        str,
        "none",
        "With `phase`, a branch is made when a phase's discussion starts. With `milestone`, at any step of a phase.",
        choices=("none", "phase", "milestone"),
    ),
    "phase_branch_template": Setting(str, "gsd/phase-{phase}-{slug}", "The name of a phase's branch."),
    "milestone_branch_template": Setting(str, "gsd/{milestone}-{slug}", "The name of a milestone's branch."),
    "subagents.inject": Setting(
        list, ["Explore", "Plan"], "The subagent types that are given the project's instructions; `*` is all."
    ),
}

# Keys of `.planning/config.json`, which other tools own, and the settings they stand for.
PLANNING_KEYS = {
    "branching_strategy": "branching_strategy",
    "phase_branch_template": "phase_branch_template",
    "milestone_branch_template": "milestone_branch_template",
    "git.branching_strategy": "branching_strategy",
    "git.phase_branch_template": "phase_branch_template",
    "git.milestone_branch_template": "milestone_branch_template",
    "executor.max_task_attempts": "executor.max_task_attempts",
    "context_monitor.max_transcript_kb": "context.max_transcript_kb",
}
