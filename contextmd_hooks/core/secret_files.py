"""Recognising the files that hold secrets."""

from __future__ import annotations

import os
import re

from . import redact

_SECRET_NAME = re.compile(
    r"""\.env(?:\..+)? | \.env[-_][\w-]+ | .+\.env | \.envrc | \.dev\.vars(?:\..+)?
      | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.git-credentials | \.htpasswd | \.s3cfg | \.vault-token
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:[-_][^.]*)?
      | \.?(?:credentials?|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?
      | (?:service[-_]?account|client[-_]secret).*\.json
      | kubeconfig | .+\.tfstate(?:\.\d+)? | .+\.tfvars\.json
      | .+\.(?:pem|key|ppk|p8|p12|pfx|jks|keystore|kdbx|tfvars)""",
    re.VERBOSE | re.IGNORECASE,
)
# What an editor, a merge or a careful person adds to the name of a copy.
_COPY_SUFFIX = re.compile(r"(?:~|\.(?:bak|backup|old|orig|save))$", re.IGNORECASE)
_PLACEHOLDER_SUFFIX = re.compile(r"[-_.](?:example|sample|template|dist)$", re.IGNORECASE)


def named_as_secret(path: str) -> bool:
    """Whether a file's name suggests that it holds secrets."""
    name = _COPY_SUFFIX.sub("", os.path.basename(path))
    if _PLACEHOLDER_SUFFIX.search(name):
        return False
    return bool(_SECRET_NAME.fullmatch(name))


def private_keys(content: bytes) -> set[str]:
    """The keys in a file, and if it has one, any other unmistakable secret."""
    # A key is ASCII, so the file's encoding does not matter once the NULs of UTF-16 are dropped.
    text = content.replace(b"\0", b"").decode("latin-1").replace("\r\n", "\n")
    if not redact.holds_private_key(text):
        return set()
    spans = redact.find(text, redact.Certainty.UNMISTAKABLE, with_environment=False)
    return {text[span.start : span.end] for span in spans}
