"""The usage quota, which only the status line is told about."""

from __future__ import annotations

from ...core import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...claude.protocol import Answer
    from ..state.store import Session

_ALERT_AT = 90
PERIODS = {"five_hour": "five-hour", "seven_day": "weekly"}


def used(rate_limits: object) -> dict[str, int]:
    """The percentage used of each period that is reported."""
    given = {name: fastjson.mapping(fastjson.mapping(rate_limits).get(name)) for name in PERIODS}
    return {name: fastjson.count(v["used_percentage"]) for name, v in given.items() if "used_percentage" in v}


def record(session: Session, rate_limits: object) -> None:
    """Leave word for the hooks when a period first passes the alert level."""
    now = used(rate_limits)
    if now and now != session.state.quota:
        with session.edit() as state:
            for name, percent in now.items():
                if state.quota.get(name, 0) < _ALERT_AT <= percent:
                    state.quota_alert = f"{percent}% of the {PERIODS[name]} quota is used"
            state.quota = state.quota | now


def alert(session: Session, reply: str) -> Answer | None:
    from ...claude.protocol import Answer
    from ..events import wrapup
    from ..handoff import saving

    with session.edit() as state:
        message, state.quota_alert = state.quota_alert, ""
    if not message:
        return None
    saved = wrapup.saved_sentence(session, saving.save(session, message, reply=reply))
    return Answer(user=f'contextmd: {message}. {saved} "handoff to <tool>" shows how to carry on in another tool.')
