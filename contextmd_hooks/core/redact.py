"""Recognising secrets in text and in variables.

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
# A secret-looking name, a sign such as `=`, `:` or "is", and a value.
_ASSIGNMENT = re.compile(
    rf"""(?P<name>(?:{_WORDS}|_pass|_pwd|(?-i:_KEY))(?:_[a-z_]{{1,20}})?)
    (?P<sign>\\?["']?[ \t]{{0,3}}(?:=(?!=)|:=?|=>|[ ]is[ ])\s{{0,8}})
    (?P<value>\\?"[^"\n]{{1,500}}"|'[^'\n]{{1,500}}'|[^\s"'`]{{1,500}})""",
    re.VERBOSE | re.IGNORECASE,
)
# What follows an Authorization header, "Bearer", a flag such as --token, or the user in `curl -u user:`.
_AFTER_PREFIX = re.compile(
    rf"""(authorization["']?:[ ]{{0,3}}["']?(?:bearer|basic|token)[ ]
        | \bbearer[ ](?=[\w.~+/-]{{0,40}}\d)
        | --(?:[a-z]{{1,12}}-)?(?:{_WORDS})[ ]["']?(?!-)
        | \bcurl[ ][^\n]{{0,200}}?(?:-u|--user)[ ]["']?[^\s:]{{1,100}}:
        )[^\s"'`]{{6,}}""",
    re.VERBOSE | re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,100}:)[^\s/]{1,200}(?=@)")
# A value that is a placeholder, a call or an index, a dotted name, or a short number.
_CODE = re.compile(r"[$<{\[]|[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+)+[,;)]*$|[\d,.]{1,7}$")
# Passwords that _CODE would match: a number, or `$` before lower-case letters and digits.
_CODE_LIKE_PASSWORD = re.compile(r"\d+|\$(?=.*[a-z])(?=.*\d)\w+")
_RANDOM_LOOKING = re.compile(r"(?=.*\d)[\w+/=.-]{16,}")

# Whatever the patterns above match holds one of these, in lower case. Text with none of them skips the patterns.
_HINTS = (
    *("secret", "token", "passw", "passphrase", "_pass", "_pwd", "credential", "key", "authorization", "bearer"),
    *("curl ", "://", "sk-", "k_live_", "k_test_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    *("glpat-", "xox", "xapp-", "hooks.slack", "akia", "asia", "aiza", "ya29.", "gsk_", "xai-", "pplx-", "dop_v1_"),
    *("npm_", "pypi-", "hf_", "sg.", "eyj"),
)

_SHORTEST_ASSIGNED_SECRET = 4
_SHORTEST_VARIABLE_SECRET = 12
_LONGEST_WORD = 23

_SECRET_VARIABLE = re.compile(rf"{_WORDS}|(?:^|_)(?:key|pass|pat|dsn|auth|cookie)(?:_|$)", re.IGNORECASE)


def redact(text: str) -> str:
    return redact_each([text])[0]


def redact_each(texts: list[str]) -> list[str]:
    """Much quicker than one text at a time, since what none of them holds is looked for only once."""
    together = "\n".join(texts)
    values = _environment_secrets_in(together)
    together = together.lower()
    hints = [hint for hint in _HINTS if hint in together]
    if not values and not hints:
        return texts
    return [_redact(text, values, hints) for text in texts]


def _redact(text: str, values: list[str], hints: list[str]) -> str:
    has_a_hint = any(map(text.lower().__contains__, hints))
    if has_a_hint:
        text = PRIVATE_KEY.sub(MARK, text)
    for value in values:
        text = text.replace(value, MARK)
    if not has_a_hint:
        return text
    text = TOKEN.sub(MARK, text)
    text = _URL_PASSWORD.sub(rf"\1{MARK}", text)
    text = _AFTER_PREFIX.sub(rf"\1{MARK}", text)
    return _ASSIGNMENT.sub(_hide_value, text)


def _environment_secrets_in(text: str) -> list[str]:
    found = []
    for name, value in os.environ.items():
        may_be_secret = len(value) >= _SHORTEST_VARIABLE_SECRET and not value.startswith("/")
        if may_be_secret and value in text and secret_variable(name, value):
            found.append(value)
    return found


def _hide_value(match: re.Match[str]) -> str:
    name, sign, value = match.group("name", "sign", "value")
    if _assigns_a_secret(name, sign, value):
        return name + sign + MARK
    return match.group()


def _assigns_a_secret(name: str, sign: str, value: str) -> bool:
    """What is assigned to a secret-looking name is a secret, unless it reads as prose or code."""
    unquoted = value.strip("\\\"'")
    if len(unquoted) < _SHORTEST_ASSIGNED_SECRET:
        return False
    is_quoted = unquoted != value
    if not is_quoted and _reads_as_prose(name, sign, value):
        return False
    if _reads_as_code(name, unquoted):
        return False
    is_on_a_later_line = "\n" in sign
    if is_on_a_later_line:
        return bool(_RANDOM_LOOKING.fullmatch(unquoted))
    return True


def _reads_as_prose(name: str, sign: str, value: str) -> bool:
    """As in "the token is expired". `token=word` and `TOKEN: word` are settings."""
    letters = value.rstrip(".,;:!?)").replace("-", "").replace("_", "")
    is_word = letters.isalpha() and len(value) <= _LONGEST_WORD
    if not is_word or sign == "=":
        return False
    return "is" in sign or not name.isupper()


def _reads_as_code(name: str, value: str) -> bool:
    # After "token" a number is a count of tokens, but after "password" it is the password.
    if "pass" in name.lower() and _CODE_LIKE_PASSWORD.fullmatch(value):
        return False
    return bool(_CODE.match(value))


def holds_private_key(text: str) -> bool:
    return bool(PRIVATE_KEY.search(text))


def secret_variable(name: str, value: str) -> bool:
    """Whether an environment variable looks secret, by its name or by its value."""
    if _SECRET_VARIABLE.search(name):
        return True
    return bool(_URL_PASSWORD.search(value) or TOKEN.search(value))
