"""Each kind of write that faults are injected into, with what must hold after it."""

from . import commands, plans, runs, sessions

WRITERS = {
    "queue": commands.Queue,
    "queue and a run's copy": commands.KeptQueue,
    "STATE.md": commands.State,
    "new todo": commands.NewTodo,
    "moved todo": commands.MovedTodo,
    "new issue": commands.NewIssue,
    "issue comment": commands.Comment,
    "loop": sessions.Loop,
    "handoff": sessions.Handoff,
    "journal": sessions.Journal,
    "notes": sessions.Notes,
    "original tests": sessions.OriginalTests,
    "run's events and log": runs.Events,
    "run's journal": runs.Journal,
    "run's checkpoints": runs.Checkpoints,
    "runs say": runs.Say,
    "message to a session": runs.Heard,
    "plan": plans.Plan,
    "plan with commits": plans.CommittedPlan,
}
