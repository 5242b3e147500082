"""What a name says about the value that it is given."""

from __future__ import annotations

from enum import Enum, auto
from functools import lru_cache

from .spans import compiled, word_set


class Kind(Enum):
    # `TOKEN_URL`, `primary_key`, `bypass`
    ORDINARY = auto()
    # A `key` may be a dictionary's or a cache's, and so may a name that only has a secret's word somewhere in it.
    KEY = auto()
    # A `token` may be a parser's or a model's, and `auth` may name a method.
    TOKEN = auto()
    # `client_secret`, `apiKey`, `ACCESS_TOKEN`: a machine made it.
    SECRET = auto()
    # A person may have chosen it, so it may look like anything.
    PASSWORD = auto()


# Every name that is not ordinary holds one of these.
PARTS = ("pass", "pw", "psk", "secret", "token", "key", "cred", "auth")

_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_PASSWORDS = word_set("pwd pw psk requirepass masterauth storepass keypass sshpass dbpass passout passin rootpw bindpw")
# These may follow the word that matters, and change nothing.
_VARIANTS = word_set("""
    prod production staging dev test live local old new value val raw plain string str base hex data b v
""")
# With one of these after it, a name is about a secret and does not hold it.
_ABOUT = word_set("""
    id ids name names url uri endpoint file path dir arn ref type kind hash sha digest checksum fingerprint prefix
    suffix header field param label pattern regex re format length len size count limit ttl expiry expires timeout
    version chars alphabet algorithm method mode salt index pub public address user username
""")
_BEFORE_A_SECRET_KEY = word_set("""
    api access secret private priv auth account signing encryption master license licence app application client
    consumer subscription shared admin service deploy hmac jwt aes webhook
""")
_BEFORE_AN_ORDINARY_KEY = word_set("""
    public pub publishable site primary foreign sort partition cache idempotency routing row object host recv gpg unique
    lookup translation dedup s
""")
_BEFORE_A_SECRET_TOKEN = word_set("api access auth refresh bearer session secret private bot oauth github")
_BEFORE_AN_ORDINARY_TOKEN = word_set("page next continuation sync pagination cancellation idempotency key")
_BEFORE_AN_ORDINARY_PASS = word_set("first second third last next one single multi render test tests all")


@lru_cache(maxsize=1024)
def kind_of(name: str) -> Kind:
    """`name` may begin with the word before it, as in "API key"."""
    words = words_of(name)
    while words and words[-1] in _VARIANTS:
        words.pop()
    if not words or words[-1] in _ABOUT:
        return Kind.ORDINARY
    kinds = [_kind_of_word(word, before) for before, word in zip(["", *words], words)]
    is_in_the_middle = any(kind in (Kind.SECRET, Kind.PASSWORD) for kind in kinds[:-1])
    if kinds[-1] is Kind.ORDINARY and is_in_the_middle:
        return Kind.KEY
    return kinds[-1]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in compiled(_WORD).findall(name)]


def _kind_of_word(word: str, before: str) -> Kind:
    if word.endswith(("password", "passwd", "passphrase", "passcode")) or word in _PASSWORDS:
        return Kind.PASSWORD
    if word == "pass":
        return Kind.ORDINARY if before in _BEFORE_AN_ORDINARY_PASS else Kind.PASSWORD
    if word.endswith("secret") or word == "authorization":
        return Kind.SECRET
    if word in ("auth", "credential", "credentials", "creds"):
        return Kind.TOKEN
    if word.endswith("token"):
        return _kind_of_token(word.removesuffix("token") or before)
    if word == "key":
        return _kind_of_key(before)
    if word.endswith("key") and word.removesuffix("key") in _BEFORE_A_SECRET_KEY:
        return Kind.SECRET
    return Kind.ORDINARY


def _kind_of_token(before: str) -> Kind:
    if before in _BEFORE_AN_ORDINARY_TOKEN:
        return Kind.ORDINARY
    return Kind.SECRET if before in _BEFORE_A_SECRET_TOKEN else Kind.TOKEN


def _kind_of_key(before: str) -> Kind:
    if before in _BEFORE_AN_ORDINARY_KEY:
        return Kind.ORDINARY
    return Kind.SECRET if before in _BEFORE_A_SECRET_KEY else Kind.KEY
