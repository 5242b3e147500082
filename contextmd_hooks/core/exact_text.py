"""A file's text in a form from which every byte can be written back."""

from __future__ import annotations

import re

from . import files
from .errors import Error
from .text import without_surrogates

_BYTE_ORDER_MARK = "\ufeff"
_TEXT_AND_ENDING = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


class ExactText:
    """In `content`, each byte that cannot be decoded is a lone surrogate."""

    def __init__(self, data: bytes, path: str) -> None:
        self._data = data
        self._path = path
        self._encoding = files.encoding_of(data, path)
        # These handlers let bytes that are not valid text be written back as they were.
        self._error_handler = "surrogatepass" if "16" in self._encoding else "surrogateescape"
        try:
            content = data.decode(self._encoding, self._error_handler)
        except UnicodeDecodeError:
            raise Error(f"{path} is not valid {self._encoding}.") from None
        self._byte_order_mark = _BYTE_ORDER_MARK if content.startswith(_BYTE_ORDER_MARK) else ""
        self.content = content.removeprefix(_BYTE_ORDER_MARK)

    @classmethod
    def read(cls, path: str) -> ExactText:
        """A missing file is an empty one."""
        return cls(files.read_bytes(path) or b"", path)

    def lines(self) -> list[tuple[str, str]]:
        """Each line's text and ending."""
        return [(text, ending) for text, ending in _TEXT_AND_ENDING.findall(self.content) if text or ending]

    def normalized(self) -> str:
        return files.normalized(self.content)

    def storable(self, addition: str) -> str:
        """Text that can be added whatever the encoding. A character that cannot is written as in HTML: `&#233;`."""
        # Where bytes were not decoded the real encoding is unknown, and only ASCII is sure not to mix two.
        is_known = without_surrogates(self.content) == self.content
        encoding = self._encoding if is_known else "ascii"
        return without_surrogates(addition).encode(encoding, "xmlcharrefreplace").decode(encoding)

    def encode(self, content: str) -> bytes:
        """Other content, saved in the same way."""
        data = self._encode(content)
        unedited = self._encode(self.content)
        if unedited == self._data:
            return data
        # Shift-JIS has two codes for some characters, and a line that was not edited keeps the one that it had.
        originals = dict(zip(unedited.splitlines(keepends=True), self._data.splitlines(keepends=True)))
        return b"".join(originals.get(line, line) for line in data.splitlines(keepends=True))

    def encode_normalized(self, content: str) -> bytes:
        """The same for content with LF line endings, which become CRLF if the file has those."""
        return self.encode(content.replace("\n", "\r\n") if "\r\n" in self.content else content)

    def _encode(self, content: str) -> bytes:
        try:
            return (self._byte_order_mark + content).encode(self._encoding, self._error_handler)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            fact = f"{self._path} is saved as {self._encoding}, which cannot hold {character!r}."
            raise Error(fact, "Save it as UTF-8.") from None
