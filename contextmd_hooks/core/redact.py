"""Recognising secrets in text, file names and variable names.

Every pattern starts at a word boundary and repeats within bounds, so time grows linearly.
"""

from __future__ import annotations

import os
import re

MARK = "[redacted]"

# Shapes that are a credential whatever surrounds them.
TOKEN = re.compile(
    r"""(?<![\w-])(?:
        sk-(?:ant|proj|svcacct|or)-[\w-]{12,} | sk-(?=[\w-]{0,40}\d)[\w-]{20,}
      | [sr]k_(?:live|test)_\w{12,} | whsec_\w{20,}
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
      | xox[abeprs]-[\w-]{10,} | xapp-\d-[\w-]{10,} | hooks\.slack\.com/services/[\w/]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,} | ya29\.[\w-]{20,}
      | gsk_[A-Za-z0-9]{20,} | xai-[A-Za-z0-9]{20,} | pplx-[A-Za-z0-9]{20,} | dop_v1_[a-f0-9]{30,}
      | npm_[A-Za-z0-9]{30,} | pypi-[\w-]{40,} | hf_[A-Za-z0-9]{30,} | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}
    )""",
    re.VERBOSE | re.ASCII,
)
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,60}-----|\Z)", re.DOTALL
)
_WORDS = r"secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|auth)[_ -]?key"
_ASSIGNMENT = re.compile(
    rf"""(?P<name>(?:{_WORDS}|_pass|_pwd|(?-i:_KEY))(?:_[a-z_]{{1,20}})?)
    (?P<sign>\\?["']?[ \t]{{0,3}}(?:=(?!=)|:=?|=>|[ ]is[ ])\s{{0,8}})
    (?P<value>\\?"[^"\n]{{1,500}}"|'[^'\n]{{1,500}}'|[^\s"'`]{{1,500}})""",
    re.VERBOSE | re.IGNORECASE,
)
_AFTER_PREFIX = re.compile(
    rf"""(authorization["']?:[ ]{{0,3}}["']?(?:bearer|basic|token)[ ]
        | \bbearer[ ](?=[\w.~+/-]{{0,40}}\d)
        | --(?:[a-z]{{1,12}}-)?(?:{_WORDS})[ ]["']?(?!-)
        | \bcurl[ ][^\n]{{0,200}}?(?:-u|--user)[ ]["']?[^\s:]{{1,100}}:
        )[^\s"'`]{{6,}}""",
    re.VERBOSE | re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,100}:)[^\s/]{1,200}(?=@)")
_CODE = re.compile(r"[$<{\[]|[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+[,;)]*$|[\d,.]{1,7}$")

_SECRET_FILE = re.compile(
    r"""(?:\.env(?:\..+)?|.+\.env|\.envrc|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials
        |id_(?:rsa|dsa|ecdsa|ed25519)|\.?(?:credentials?|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?
        |service[-_]account.*\.json|.+\.(?:pem|key|p12|pfx|jks|keystore|tfstate|tfvars))""",
    re.VERBOSE | re.IGNORECASE,
)
_SECRET_VARIABLE = re.compile(rf"{_WORDS}|(?:^|_)(?:key|pass|pat|dsn|auth|cookie)(?:_|$)", re.IGNORECASE)


def redact(text: str) -> str:
    text = PRIVATE_KEY.sub(MARK, text)
    for name, value in os.environ.items():
        if len(value) >= 12 and value in text and value[0] != "/" and secret_variable(name, value):
            text = text.replace(value, MARK)
    text = TOKEN.sub(MARK, text)
    text = _URL_PASSWORD.sub(rf"\1{MARK}", text)
    text = _AFTER_PREFIX.sub(rf"\1{MARK}", text)
    return _ASSIGNMENT.sub(_hide_value, text)


def _hide_value(match: re.Match[str]) -> str:
    """Hide what is assigned to a secret-looking name, unless it reads as prose or code."""
    name, sign, value = match.group("name", "sign", "value")
    bare = value.strip("\\\"'")
    wordlike = bare.rstrip(".,;:!?)").replace("-", "").replace("_", "").isalpha() and len(bare) < 24
    prose = wordlike and bare == value and sign != "=" and not (name.isupper() and "is" not in sign)
    code = _CODE.match(bare)
    if "pass" in name.lower() and re.fullmatch(r"\d+|\$(?=.*[a-z])(?=.*\d)\w+", bare):
        code = None  # a number is a count of tokens, but it is a password
    if len(bare) < 4 or prose or code or ("\n" in sign and not re.fullmatch(r"(?=.*\d)[\w+/=.-]{16,}", bare)):
        return match.group()
    return name + sign + MARK


def secret_file(path: str) -> bool:
    name = os.path.basename(path)
    return bool(_SECRET_FILE.fullmatch(name)) and not name.endswith((".example", ".sample", ".template"))


def secret_variable(name: str, value: str) -> bool:
    return bool(_SECRET_VARIABLE.search(name) or _URL_PASSWORD.search(value) or TOKEN.search(value))
