"""How full the context is, measured against the point where Claude Code would compact."""

from __future__ import annotations

from ...claude import compaction, models, transcript
from ...core import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...claude.mod import Report
    from ...core.settings import Settings
    from ..state.records import State
    from ..state.store import Session

_RUN_MAX_TOKENS = 200_000


class Usage:
    def __init__(self, tokens: int, window: int, limit: int, *, estimated: bool, assumed: bool, compacts: bool) -> None:
        self.tokens = tokens
        self.window = window
        self.limit = limit
        # The transcript holds no token count, so its size was used.
        self.estimated = estimated
        # The limit rests on a guessed window, so nothing drastic may follow from it.
        self.assumed = assumed
        # At the limit Claude Code compacts. Otherwise the turn fails there.
        self.compacts = compacts
        # As a percentage.
        self.left = max(0.0, 100 * (limit - tokens) / limit)

    @property
    def percent_left(self) -> int:
        return round(self.left)

    def __str__(self) -> str:
        basis = f"{self.tokens:,} of {self.limit:,} tokens used"
        if self.estimated:
            basis = "estimated from the transcript's size"
        return f"{self.percent_left}% of the context is left ({basis})"


def of_session(session: Session, extra: int = 0) -> Usage:
    return measure(
        session.transcript, session.settings, session.start_dir, session.state, extra=extra, report=session.mod
    )


def measure(
    path: str,
    settings: Settings,
    start_dir: str,
    state: State,
    *,
    extra: int = 0,
    window: int = 0,
    known: transcript.Count | None = None,
    report: Report | None = None,
) -> Usage:
    """Usage by the mod's `report`, a `known` count or the transcript at `path`, plus `extra` tokens not yet counted."""
    size = files.size(path)
    if report:
        known = transcript.Count(report.tokens)
    if known and known.tokens:
        count = known
    else:
        count = transcript.last_count(path, state.counts_from if state.counts_from <= size else 0)

    reported_window = report.window if report else 0
    window = window or settings["context.window"] or reported_window or state.window or _implied_window(state, count)
    # Under `run`, turning over early costs little, so a guess is good enough.
    assumed = not window and not state.run
    window = window or models.SMALL_WINDOW

    # The user may have set a smaller window than the real one, and the reported count is not for that.
    if report and report.compacts_at is not None and window >= report.window:
        limit, compacts = compaction.reported_limit(report.window, report.compacts_at)
    else:
        model = (state.model or count.model).lower()
        limit, compacts = compaction.limit(
            window, start_dir, model, count.version, state.compact_flag, state.compact_settings
        )
    ceiling = settings["context.max_tokens"]
    if state.run and not ceiling:
        ceiling = _RUN_MAX_TOKENS
    if ceiling and ceiling <= limit:
        limit = ceiling
        assumed = False

    if count.tokens is not None:
        return Usage(count.tokens + extra, window, limit, estimated=False, assumed=assumed, compacts=compacts)
    tokens = limit * (size - count.offset) // (settings["context.max_transcript_kb"] * 1024)
    return Usage(tokens, window, limit, estimated=True, assumed=False, compacts=compacts)


def _implied_window(state: State, count: transcript.Count) -> int:
    """0 if neither the model's name nor the tokens in use settle it."""
    window = models.window_of(state.model, count.model)
    if (count.tokens or 0) > (window or models.SMALL_WINDOW):
        return models.LARGE_WINDOW
    return window
