"""A file's text in a form from which every byte can be written back."""

from __future__ import annotations

import re

from . import files
from .errors import Error

_BYTE_ORDER_MARK = "\ufeff"
_TEXT_AND_ENDING = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


class ExactText:
    def __init__(self, data: bytes, path: str) -> None:
        self._path = path
        self._encoding = files.encoding_of(data)
        # These handlers let bytes that are not valid text be written back as they were.
        self._error_handler = "surrogatepass" if "16" in self._encoding else "surrogateescape"
        try:
            content = data.decode(self._encoding, self._error_handler)
        except UnicodeDecodeError:
            raise Error(f"{path} is not valid {self._encoding}.") from None
        self._byte_order_mark = _BYTE_ORDER_MARK if content.startswith(_BYTE_ORDER_MARK) else ""
        self.content = content.removeprefix(_BYTE_ORDER_MARK)

    def lines(self) -> list[tuple[str, str]]:
        """Each line's text and ending."""
        return [(text, ending) for text, ending in _TEXT_AND_ENDING.findall(self.content) if text or ending]

    def encode(self, content: str) -> bytes:
        """Other content, saved in the same way."""
        try:
            return (self._byte_order_mark + content).encode(self._encoding, self._error_handler)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            fact = f"{self._path} is saved as {self._encoding}, which cannot hold {character!r}."
            raise Error(fact, "Save it as UTF-8.") from None
