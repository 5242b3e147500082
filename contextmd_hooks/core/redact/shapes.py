"""What a value looks like, whatever name stands beside it."""

from __future__ import annotations

from enum import Enum, auto

from .spans import MARK, compiled, word_set


class Shape(Enum):
    # A placeholder, a reference, a path, a quantity, or words of the trade: `<token>`, `$TOKEN`, `15min`, `sha256`.
    HARMLESS = auto()
    # Letters only: `marigold`, `walnut-harbour`, or the four words of a passphrase.
    WORDS = auto()
    NUMBER = auto()
    # Letters with digits or signs, as people choose a password.
    MIXED = auto()
    # Hexadecimal or a UUID. Keys look like this, but so do commits, digests and ids.
    HEX = auto()
    RANDOM = auto()


# The start of a long value is enough to judge it by.
_SAMPLE = 80
_SHORTEST = 4
_SHORTEST_MIXED = 6
_SHORTEST_SCRAMBLED = 10
_SHORTEST_RANDOM = 12
_SHORTEST_RANDOM_LETTERS = 20
_SHARE_IN_WORDS = 0.7
_SHARE_OF_VOWELS = 0.28

_STANDS_FOR_A_VALUE = r"""
    [<\[{(].*[>\]})]$ | [),;<\[{] | \?[a-z]+$ | \$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:.]+\d?|\d)(?:$|[/:]) | %\w+%$
  | [@:!][a-z_]+$ | [a-z_-]{2,}=(?:$|\w[\w.,=/-]*$) | [a-z]+:[*^~] | [+.].*[+.]$
  | .*(?: \$[({] | \{\{ | \{[\w.\[\]!:]*\} | <[\w -]+> | %\(\w+\) | \.\.\. | … | \\[dwsx] | \(\? | \[\w-\w )
  | [a-z:=/_-]{0,12}%[sdvrq](?:$|[\W_]) | [a-z_]{4,}(?:\|[a-z_]{3,}(?::[\w,]+)?)+$
"""
# A password's generator is unlikely to make one of these: a variable, a template, a pattern, an escape or a cut.
_SYNTAX = r"\$[({][A-Za-z_]{2} | \{\{.*\}\} | a-z | A-Z | 0-9 | \\ | \.\.\. | …"
_PLACE = r"""
    [a-z][a-z0-9+]{1,15}:// | arn: | SHA256: | (?:~|\.\.?)[/\\] | [A-Za-z]:[/\\] | /(?:[a-z._-]{2,}\d?|Users|Library)(?:/|$)
  | [\w./\\-]+\.(?:json|ya?ml|toml|txt|pem|key|crt|pub|p12|pfx|jks|gpg|env|conf|cfg|ini|xml|html|md|py|[jt]sx?|go|rs|rb|sh)(?::\d+)*$
  | [\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,6}$
"""
_QUANTITY = r"""(?ix)
    [~^<>=v+-]{0,2}\d+(?:[.,:/_x-]\d+)+(?:[-+.]?[a-z]{1,5}\.?\d{0,3})?\+?$ | \d{4}-\d\d-\d\d | 0x[0-9a-f]{1,12}$ | -\d+$
  | \d{1,6}\+?-?(?:[kmg]i?b?|[mnu]?s|secs?|mins?|h|hrs?|[dwyx%]|px|st|nd|rd|th|(?:second|minute|hour|day|bit|byte|char|character|digit)s?)$
"""
# Terms with a digit in them, which would otherwise pass for passwords.
_TERM = r"""(?ix)
    sha-?\d{1,3} | md5 | (?:base|b)(?:32|58|64) | utf-?\d\d? | argon2i?d? | pbkdf2 | o?auth[02] | [ehpr]s(?:256|384|512)
  | (?:ed|x|curve)(?:25519|448) | x\.?509 | pkcs\#?\d\d? | (?:aes|rsa|rfc|iso|fips|tls|http)-?\d{1,4} | u?int\d\d? | float\d\d
  | [2m]fa | 1password | i18n | ipv[46] | (?<![a-z])(?:v\d\d?|s3|ec2|k8s)(?![a-z0-9]) | (?-i:V\d$)
  | (?-i:(?!P[a-z]))(?:password|passwd|pass|pwd?|token|secret|key)_?\d(?![a-z0-9])
"""
_NAMED_DIGEST = r"(?:[A-Za-z]{2,12}-){1,4}[0-9a-f]{32,}$"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_UNPRONOUNCEABLE = r"""(?ix)
    [^aeiouy]*$ | (?![bcfgps]l|[bcdfgptw]r|[cpstw]h|s[ckmnpqtw]|kn|tw|db|pw)[^aeiouy]{2}
  | .*(?:[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouypct]|[^aeiounbdr][jxz])
"""
_SHORT_WORDS = word_set("a an as at be by db do go id if in is it js me my no of on or to up us")

# What stands where a secret would, in an example, a schema, a message or a program.
_STOCK_WORDS = word_set("""
    pass passwd password passwords passphrase pwd secret secrets token tokens key keys apikey credential credentials
    auth your yours my our the this that here some any with without from for and not use enter set new old current value
    change changeme changeit replace insert example sample dummy fake mock stub test testing demo default placeholder
    foo bar baz foobar xxx todo tbd redacted hidden masked filtered removed omitted unset missing empty blank unknown
    mypassword mysecret mytoken yourpassword mysecretpassword testpass testpassword user username admin root guest
    postgres true false yes none null nil undefined off enabled disabled required optional always never auto inherit
    include omit read write string str text bytes bool boolean int integer number object varchar char array list env
    file stdin prompt invalid valid wrong incorrect correct expired bad error failed plain plaintext hash hashed
    encrypted bcrypt scrypt bearer basic reset forgot confirm login name field option flag argument print path port same
    other must should
""")
# Those of them that people also put in a real password, among words of their own.
_EVERYDAY_WORDS = word_set("my our the and for new old correct admin root user guest postgres always never")
# In a value of many words, these do not make it a placeholder either: `my-own-secret-signing-key`.
_WORDS_FOR_A_SECRET = word_set("secret key password pass token")
_MANY_WORDS = 4


def of(value: str) -> Shape:
    value = value[:_SAMPLE]
    if len(value) < _SHORTEST or MARK in value or is_blanked(value):
        return Shape.HARMLESS
    if " " in value:
        return _of_a_phrase(value)
    if value.isdecimal():
        return Shape.NUMBER
    if is_hex(value) or compiled(_NAMED_DIGEST).match(value):
        return Shape.HEX
    if any(compiled(pattern).match(value) for pattern in (_PLACE, _QUANTITY)):
        return Shape.HARMLESS
    if compiled(_STANDS_FOR_A_VALUE).match(value) and not is_scrambled(value):
        return Shape.HARMLESS
    if not any(map(str.isalnum, value)):
        return Shape.HARMLESS

    without_terms = compiled(_TERM).sub("-", value)
    if is_made_of_words(without_terms):
        return _of_words(value, without_terms)
    if len(value) >= _SHORTEST_RANDOM and (_has_digit(value) or has_scattered_capitals(value)):
        return Shape.RANDOM
    if len(value) >= _SHORTEST_RANDOM_LETTERS and value.isalpha() and len(set(value)) > _SHORTEST_RANDOM:
        return Shape.RANDOM
    if has_scattered_capitals(value):
        return Shape.MIXED
    return _of_words(value, without_terms)


def _of_a_phrase(value: str) -> Shape:
    """A passphrase has none of the words that hold a sentence together."""
    words = value.split(" ")
    is_passphrase = len(words) >= 4 and all(len(word) > 2 and word.isalpha() and word.islower() for word in words)
    if is_passphrase and _STOCK_WORDS.isdisjoint(words):
        return Shape.WORDS
    return Shape.HARMLESS


def _of_words(value: str, without_terms: str) -> Shape:
    has_more_than_letters = compiled(r"[\d!#$%&*+=?@^~]").search(without_terms.rstrip("?!"))
    is_a_name = compiled(r"[A-Za-z]{2}\d{0,4}[-_./:#][A-Za-z]{2}").search(value)
    if has_more_than_letters and not is_a_name and len(value) >= _SHORTEST_MIXED:
        return Shape.MIXED
    if without_terms != value or not value.isascii() or _are_stock(value):
        return Shape.HARMLESS
    return Shape.WORDS


def _are_stock(value: str) -> bool:
    """True of `your_password` and `admin_user`, but not of `admin_harbour_2031`."""
    words = [piece.lower() for piece in compiled(_PIECE).findall(value)]
    stock = [word for word in words if word in _STOCK_WORDS]
    has_words_of_its_own = len(words) - len(stock) >= 2
    is_made_up = len(words) >= _MANY_WORDS and value.islower() and ("-" in value or _has_digit(value))
    allowed = _EVERYDAY_WORDS | _WORDS_FOR_A_SECRET if is_made_up else _EVERYDAY_WORDS
    return bool(stock) and not (has_words_of_its_own and allowed.issuperset(stock))


def _has_digit(value: str) -> bool:
    return any(map(str.isdecimal, value))


def is_blanked(value: str) -> bool:
    """As a manual writes a secret."""
    sample = value[:_SAMPLE]
    return any(blank in sample for blank in ("xxxx", "XXXX", "***", "•••", "EXAMPLE"))


def is_hex(value: str) -> bool:
    return bool(compiled(r"(?:0x)?[0-9a-f-]{16,}$|(?:0x)?[0-9A-F-]{16,}$").match(value)) and not _is_a_date(value)


def _is_a_date(value: str) -> bool:
    return bool(compiled(r"\d{4}-\d\d-").match(value))


def has_scattered_capitals(value: str) -> bool:
    """Whether it changes between lower case, capitals and digits more often than words that are run together do."""
    pieces = compiled(_PIECE).findall(value)
    has_both_cases = value not in (value.lower(), value.upper())
    return has_both_cases and len(pieces) >= 3 and sum(map(len, pieces)) < 3.4 * len(pieces)


def is_scrambled(value: str) -> bool:
    """As a password manager makes one. With brackets and dots among its signs, it can begin just as code does."""
    sample = value[:_SAMPLE]
    if len(sample) < _SHORTEST_SCRAMBLED or compiled(_SYNTAX).search(sample):
        return False
    has_both_cases = min(sum(map(str.isupper, sample)), sum(map(str.islower, sample))) >= 2
    return has_both_cases and has_scattered_capitals(sample) and not is_made_of_words(sample)


def is_made_of_words(value: str) -> bool:
    """Whether most of it can be pronounced. A number at its end, such as a year, does not count against that."""
    pieces = compiled(_PIECE).findall(value[:_SAMPLE])
    if pieces and pieces[-1].isdecimal() and len(pieces[-1]) <= 4:
        pieces.pop()
    words = "".join(filter(_is_a_word, pieces))
    if len(words) < _SHARE_IN_WORDS * sum(map(len, pieces)):
        return False
    # Random letters are often pronounceable in short pieces, but seldom have the vowels of a language too.
    vowels = len(compiled("[aeiouyAEIOUY]").findall(words))
    return len(pieces) < 4 or vowels >= _SHARE_OF_VOWELS * len(words)


def _is_a_word(piece: str) -> bool:
    if len(piece) < 3:
        return piece.lower() in _SHORT_WORDS
    return not compiled(_UNPRONOUNCEABLE).match(piece)
