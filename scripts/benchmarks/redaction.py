"""How often redaction changes ordinary text, leaves part of a secret, or removes more than the secret."""

from __future__ import annotations

from functools import partial

from contextmd_hooks.core import redact
from tests.support import secret_corpus

from .measure import Report, Scratch

_TARGET_PERCENT = 5
# Each case is filled in with this many sets of values, as a random value can happen to look like a word.
_SEEDS = 20
_POLICIES = {"local": redact.redact, "pushed": partial(redact.protect, with_environment=False)}


def error_rates(scratch: Scratch, report: Report) -> None:
    for part in secret_corpus.PARTS:
        for policy, redactor in _POLICIES.items():
            score = secret_corpus.score(redactor, part, _SEEDS)
            _row(report, f"{part}, {policy}: ordinary text changed", len(score.changed), score.ordinary)
            _row(report, f"{part}, {policy}: secrets not wholly removed", len(score.missed), score.secrets)
            _row(report, f"{part}, {policy}: more than the secret removed", len(score.overreached), score.secrets)


def _row(report: Report, name: str, errors: int, total: int) -> None:
    note = f"{errors} of {total:,} ({total // _SEEDS} cases, {_SEEDS} seeds)"
    report.row(name, 100 * errors / total, "%", _TARGET_PERCENT, note=note)
