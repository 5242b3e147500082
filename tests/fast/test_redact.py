"""The detector of secrets, and what is done with its findings. Secrets are written as in tests/support/secret_corpus.py."""

import random
import string

import pytest

from contextmd_hooks.core import added_secrets, redact
from contextmd_hooks.issues.github import originals
from contextmd_hooks.issues.store import texts

from ..support import secret_corpus
from ..support.secret_corpus import filled

# Each way in which a token of a well-known form begins.
STARTS = (
    *("sk-ant-", "sk-", "sk_live_", "rk_test_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    *("glpat-", "xoxb-", "xapp-1-", "AIza", "ya29.", "gsk_", "xai-", "pplx-", "dop_v1_"),
    *("npm_", "pypi-", "hf_", "SG.0123456789abcdef.", "eyJ01234567.eyJ01234567."),
)
TOKENS = [*(start + "a1" * 24 for start in STARTS), "AKIA" + "A1" * 8, "ASIA" + "A1" * 8]
KEY = "‹begin:RSA›⏎«‹pem:⏎›»⏎‹end:RSA›"
both_policies = pytest.mark.parametrize("policy", [redact.redact, redact.protect])


def text_of(template):
    return filled(template).text


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_the_quick_look_that_skips_plain_text_misses_no_form_of_token(token):
    assert redact.redact_each(["plain words", f"it is {token}"]) == ["plain words", "it is [redacted]"]


@both_policies
@pytest.mark.parametrize(
    "template",
    [
        "PRIMARY_KEY=customer_id",
        "ACCESS_TOKEN_EXPIRY=15min",
        "TOKEN_URL=https://auth.example.com/oauth2/token",
        "use_auth_token=True",
        "credentials: 'include'",
        "Add a --token option",
        "The token is base64-encoded",
        "The file must start with ‹begin:RSA› and have no blank line.⏎⏎Then add tests.",
        "Strip ‹begin:› and ‹end:›, and keep the rest.",
        "npx playwright test login -p chromium",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db-‹alnum:6›",
        "Token: CVE-2024-21538 applies. Fix password SHOP-1234 too.",
        "password: required|min:8|confirmed",
        "Open http://localhost:PORT?email=a@example.com or http://localhost:PORT/users/@me",
        "git switch feat/sk-1234-add-new-login-page-v2",
        "arn:aws:rds:*:*:db:reader2",
        "docker run -u app -p 8080:80/tcp web",
        "ACCESS_KEY = 'AWS_ACCESS_KEY_ID'",
        "Auth fails for customer cus_‹alnum:24›",
        "Password field on the signup page: iPhone15",
        "Server key SHA256:‹b64:43›",
        "passphrase = CFStringRef.in_dll(",
        "nid_key = self._lib.NID_aes_256_cbc",
        'PASSWORD = "^(?=.*[A-Z])(?=.*[a-z]).{8,}$"',
    ],
)
def test_ordinary_text_is_unchanged(policy, template):
    assert policy(text_of(template)) == text_of(template)


@both_policies
@pytest.mark.parametrize(
    "template",
    [
        "psql postgres://app:«‹human›»@db/shop",
        "AWS_SECRET_ACCESS_KEY=«‹b64:40›»",
        "curl -H 'Authorization: Bearer «‹url:40›»' https://example.com",
        "git push https://ci-token:«‹alnum:30›»@example.com/acme/app.git",
        "mysql -p«‹human›» shop",
        "docker login -p «‹alnum:20›» registry.example.com",
        "CREATE ROLE app WITH PASSWORD '«‹human›»';",
        "AccountName=acme;AccountKey=«‹b64:86›==»;EndpointSuffix=example.net",
        "Cookie: theme=dark; session=«‹alnum:32›»; lang=en",
        'API_KEY: str = "«‹alnum:32›»"',
        r'"first line\n«ghp_‹alnum:36›»\nlast line"',
        "(the password is «‹human›»), so log in.",
        "PASSWORD=«‹human›»&&make test",
        "password:«‹human›»,then log in",
        "https://example.com/?token=«‹alnum:24›»#details",
        "JWT_SECRET=«my-super-secret-jwt-key-‹digits:4›»",
        "ADMIN_PASSWORD=«Password‹digits:1›»",
        "Password:⏎«‹word›2031!»⏎Thanks",
        "DB_PASSWORD=«‹word›.‹word›1985»",
        "postgres://app:«new-‹word›-‹word›»@db/shop",
        "{user:app,password:«‹human›»,host:db}",
        'TOKEN="«‹b64:5000›»" # a long one',
        "İİ 비밀 😀 password=«‹human›» 끝",
        "\x1b[31m«ghp_‹alnum:36›»\x1b[0m",
        f"Use this:⏎{KEY}⏎and restart.",
        "‹begin:RSA›⏎«‹b64:64›⏎‹b64:64›»⏎Thanks⏎⏎The paste was cut off.",
        "10:02 web | ‹begin:›⏎10:02 web | «‹pem:⏎10:02 web | ›»⏎10:02 web | ‹end:›⏎10:03 web | ready",
        "     1\t‹begin:›⏎     2\t«‹pem:⏎     3\t›»⏎     4\t‹end:›",
    ],
)
def test_the_secret_goes_and_nothing_else(policy, template):
    case = filled(template)
    assert policy(case.text) == redact.MARK.join(case.pieces[::2])


@pytest.mark.parametrize("form", ["DB_PASSWORD={}", "password: {}", 'password = "{}"', "postgres://app:{}@db/shop"])
def test_a_generated_password_is_not_taken_for_code_or_a_placeholder(form):
    chance = random.Random(0)
    alphabet = string.ascii_letters + string.digits + "!#$%&()*+,-./:;<=>?@[]^_{|}~"
    lines = [form.format("".join(chance.choices(alphabet, k=20))) for _ in range(400)]
    missed = [line for line in lines if redact.redact(line) == line]
    assert len(missed) < 0.05 * len(lines), missed


def test_a_token_that_was_typed_for_a_test_is_redacted_but_stops_no_commit():
    line = 'API_KEY = "sk-' + "1234567890abcdef" * 2 + '"'
    assert redact.redact(line) == 'API_KEY = "[redacted]"'
    assert not redact.find(line, redact.Certainty.UNMISTAKABLE)


@pytest.mark.parametrize(
    "template",
    [
        "db.example.com:5432:shop:app:«‹alnum:40›»",
        "ldapsearch -x -w «‹alnum:40›» -b dc=example",
        "curl -u «‹alnum:40›»: https://example.com",
        "Unseal Key 1: «‹alnum:44›»",
        "creds are admin:«‹alnum:40›»",
        "app:«‹alnum:40›»@db:5432/shop",
        "It printed «acme_‹alnum:40›» twice",
    ],
)
def test_what_is_only_hinted_at_is_redacted_but_stops_no_commit(template):
    case = filled(template)
    assert redact.redact(case.text) == redact.MARK.join(case.pieces[::2])
    assert not redact.find(case.text, redact.Certainty.UNMISTAKABLE)
    assert [span.certainty for span in redact.find(case.text, redact.Certainty.SURE)] == [redact.Certainty.SURE]


def test_in_doubt_local_text_is_kept_and_pushed_text_is_protected():
    assert redact.redact("password: marigold") == "password: marigold"
    assert redact.protect("password: marigold") == "password: [redacted]"


@both_policies
def test_each_error_rate_is_under_five_percent(policy):
    score = secret_corpus.score(policy, "tuning", seeds=5)
    assert len(score.changed) < 0.05 * score.ordinary, score.changed
    assert len(score.missed) < 0.05 * score.secrets, score.missed
    assert len(score.overreached) < 0.05 * score.secrets, score.overreached


def test_the_score_notices_what_is_left_and_what_is_lost():
    case = filled("key=«‹alnum:32›» and more")
    assert case.is_caught("key=[redacted] and more") and case.keeps_the_rest("key=[redacted] and more")
    assert not case.is_caught(f"key=[redacted]{case.pieces[1][-1]} and more")
    assert not case.keeps_the_rest("key=[redacted]")


def test_texts_are_redacted_alike_together_apart_and_again():
    chance = random.Random(0)
    whole = [case.text for kind in ("ordinary", "secrets") for case in secret_corpus.cases("tuning", kind)]
    for _ in range(1000):
        pieces = [text[: chance.randint(1, 2 * len(text))] for text in chance.sample(whole, 3)]
        assert redact.redact_each(pieces) == [redact.redact(piece) for piece in pieces]
        protected = redact.protect(chance.choice(["", " ", ",", "\n"]).join(pieces))
        assert redact.protect(protected) == protected


def test_a_secret_that_only_shows_once_another_is_gone_goes_too():
    case = filled("«sk-‹alnum:48›».SESSION_SECRET=«‹slug›» stays")
    assert redact.redact(case.text) == "[redacted].SESSION_SECRET=[redacted] stays"


def test_variables_count_by_their_values_and_not_in_text_that_other_clones_clean_too(monkeypatch):
    password = text_of("‹alnum:16›")
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{password}@db/shop")
    monkeypatch.setenv("TOKEN_URL", "https://example.com/token")
    monkeypatch.setenv("PRIMARY_KEY", "customer_number")
    text = f"Got {password} from https://example.com/token for customer_number"
    assert redact.redact(text) == texts.cleaned(text) == text.replace(password, redact.MARK)
    assert texts.cleaned_everywhere(text) == text


@pytest.mark.parametrize(
    ("template", "holds_one"),
    [
        (KEY, True),
        (r'{"private_key": "‹begin:›\n‹pem:\n›\n‹end:›\n"}', True),
        ("‹begin:›⏎‹b64:64›⏎‹end:›", True),
        ("PuTTY-User-Key-File-3: ssh-rsa⏎Private-Lines: 4⏎‹pem:⏎›⏎Private-MAC: ‹hex:64›", True),
        ('if line == "‹begin:RSA›":⏎    digest = "‹hex:64›"', False),
        ("‹begin:›⏎MIIEvQIBADANBgkqhkiG9w0BAQEFAASC...⏎‹end:›", False),
        ("‹begin:›⏎‹x:64›⏎‹end:›", False),
        ("-----BEGIN CERTIFICATE-----⏎‹pem:⏎›⏎-----END CERTIFICATE-----", False),
    ],
)
def test_only_a_body_is_a_private_key(template, holds_one):
    assert redact.holds_private_key(text_of(template)) is holds_one


def test_the_user_is_told_the_lines_and_not_the_secrets():
    body = text_of(f"Steps:\r⏎DB_PASSWORD=‹human›⏎{KEY}")
    assert texts.about_secrets(body, "the body") == [
        "what looks like a secret in lines 2, 4 of the body is stored as [redacted]"
    ]
    assert "9, 10 and 2 more of" in texts.about_secrets(text_of("DB_PASSWORD=‹human›⏎" * 12), "the body")[0]
    assert texts.about_secrets("Add a --token option", "the body") == []


def test_an_edit_goes_back_to_github_with_the_authors_lines():
    theirs = text_of(f"Intro⏎password: ‹human›⏎{KEY}⏎password: ‹alnum:12›⏎End")
    ours = texts.cleaned_everywhere(theirs)
    assert originals.restored(f"New\n{ours}\npassword: [redacted]", theirs) == f"New\n{theirs}\npassword: [redacted]"


def test_a_secret_is_not_restored_where_it_would_come_back_unrecognised():
    assert originals.restored("[redacted]", text_of("API key:⏎‹hex:32›")) == "[redacted]"


@pytest.mark.parametrize(
    ("rows", "found"),
    [
        ("+one⏎-gone⏎ kept⏎+use ghp_‹alnum:36›", ["app.py:12"]),
        ("+AWS_SECRET_ACCESS_KEY=‹b64:40›", ["app.py:10"]),
        ("+‹begin:›⏎+‹pem:⏎+›⏎+‹end:›", ["app.py:11"]),
        (" ‹begin:›⏎-‹b64:64›⏎+‹b64:64›⏎ ‹end:›", ["app.py:11"]),
        ("+‹begin:›  # pragma: allowlist secret⏎+‹pem:⏎+›⏎+‹end:›", []),
        ("+use ghp_‹alnum:36›  # pragma: allowlist secret⏎+use ghp_‹alnum:36›", ["app.py:11"]),
        (" use ghp_‹alnum:36›⏎+beside it", []),
        ('+HEADER = "‹begin:RSA›"', []),
        ('+login(password="‹human›")⏎+URL = "postgres://app:‹human›@db/test"⏎+TOKEN = "ghp_‹x:36›"', []),
    ],
)
def test_the_gate_stops_what_is_added_and_unmistakable(rows, found):
    patch = f"diff --git a/app.py b/app.py\n--- a/app.py\n+++ b/app.py\n@@ -10,2 +10,3 @@\n{text_of(rows)}"
    assert added_secrets.in_patch(patch) == found
