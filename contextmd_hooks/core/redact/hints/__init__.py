"""Rules that go by weaker signs than a name or an issuer's mark. Nothing that they find may stop a commit."""

from __future__ import annotations

from .. import urls
from ..spans import Certainty, Span, Text
from . import flags, generated, layouts, sentences

_RULES = (urls.find_without_scheme, flags.find, layouts.find, sentences.find, generated.find)


def find(text: Text) -> list[Span]:
    spans = [span for rule in _RULES for span in rule(text)]
    return [span._replace(certainty=min(span.certainty, Certainty.SURE)) for span in spans]
