"""Recognising the files that hold secrets."""

from __future__ import annotations

import os
import re

_SECRET_FILE = re.compile(
    r"""(?:\.env(?:\..+)?|.+\.env|\.envrc|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials
        |id_(?:rsa|dsa|ecdsa|ed25519)|\.?(?:credentials?|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?
        |service[-_]account.*\.json|.+\.(?:pem|key|p12|pfx|jks|keystore|tfstate|tfvars))""",
    re.VERBOSE | re.IGNORECASE,
)


def named_as_secret(path: str) -> bool:
    """Whether a file's name suggests that it holds secrets."""
    name = os.path.basename(path)
    if name.endswith((".example", ".sample", ".template")):
        return False
    return bool(_SECRET_FILE.fullmatch(name))
