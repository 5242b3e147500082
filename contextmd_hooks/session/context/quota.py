"""The usage quota. Only the status line is told about it, so it leaves word for the hooks."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state.store import Session

_ALERT_AT = 90
_PERIOD_NAMES = {"five_hour": "five-hour", "seven_day": "weekly"}


def record(session: Session, used: dict[str, int]) -> None:
    """Store the percentage used of each period, and an alert when one first passes the level for that."""
    if not used or used == session.state.quota:
        return
    with session.edit() as state:
        for period, percent in used.items():
            if state.quota.get(period, 0) < _ALERT_AT <= percent:
                state.quota_alert = f"{percent}% of the {_PERIOD_NAMES[period]} quota is used"
        state.quota = state.quota | used


def take_alert(session: Session) -> str:
    """The alert, once."""
    if not session.state.quota_alert:
        return ""
    with session.edit() as state:
        alert = state.quota_alert
        state.quota_alert = ""
    return alert
