"""What every stored record shares. Fields that a later version adds are kept."""

from __future__ import annotations

import uuid

from pydantic import BaseModel, ConfigDict

# An id that is handed to git may come from another clone, so it must not look like an option.
OBJECT_ID = r"^[0-9a-f]*$"


def new_id() -> str:
    return uuid.uuid4().hex


def derived_id(*parts: object) -> str:
    """An id that is the same in every clone, so that a thing which two clones each create is merged into one."""
    return uuid.uuid5(uuid.NAMESPACE_URL, " ".join(map(str, parts))).hex


class Stored(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)
