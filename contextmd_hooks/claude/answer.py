"""What a hook says, and the JSON in which Claude Code takes it."""

from __future__ import annotations

from ..core.text import clip, without_surrogates

# Claude Code replaces a longer string with a short preview. It counts UTF-16 units.
MAX_TEXT = 10_000


class Answer:
    # Added to the summariser's instructions, before a compaction. It is printed as plain text, in place of JSON.
    summariser = ""
    # The whole output, for a call from the mod.
    to_mod: dict[str, object] | None = None

    def __init__(self, *, model: str = "", user: str = "", block: str = "", halt: str = "", wake: str = "") -> None:
        # Added to the model's context. At a Stop, that continues the turn.
        self.model = model
        # Shown to the user.
        self.user = user
        # Answers a prompt in the model's place, or refuses a compaction.
        self.block = block
        # Ends the turn, for this reason.
        self.halt = halt
        # Starts a turn, with this text.
        self.wake = wake

    def add(self, other: Answer) -> Answer:
        """Append another answer to this one, and return this one."""
        self.model = _joined(self.model, other.model, "\n\n")
        self.user = _joined(self.user, other.user, "\n")
        self.block = _joined(self.block, other.block, "\n")
        self.halt = _joined(self.halt, other.halt, "\n")
        self.wake = _joined(self.wake, other.wake, "\n\n")
        self.summariser = _joined(self.summariser, other.summariser, "\n")
        self.to_mod = other.to_mod or self.to_mod
        return self

    def wire(self, event_name: str) -> dict[str, object]:
        """The hook's JSON output. It is empty if there is nothing to say."""
        if self.to_mod:
            return self.to_mod
        output: dict[str, object] = {}
        specific: dict[str, object] = {}
        if self.block:
            output["decision"] = "block"
            output["reason"] = _fitted(f"{self.block}\n{self.user}".strip())
            if event_name == "UserPromptSubmit":
                specific["suppressOriginalPrompt"] = True
        else:
            if self.user:
                output["systemMessage"] = _fitted(self.user)
            if self.model:
                specific["additionalContext"] = _fitted(self.model)
        if self.halt:
            output["continue"] = False
            output["stopReason"] = self.halt
        if specific:
            output["hookSpecificOutput"] = {"hookEventName": event_name, **specific}
        return output


def _fitted(text: str) -> str:
    return clip(without_surrogates(text), MAX_TEXT)


def _joined(first: str, second: str, gap: str) -> str:
    if first and second:
        return first + gap + second
    return first or second
