import pytest

from contextmd_hooks.core import redact

# Each way in which a token of a well-known form begins.
STARTS = (
    *("sk-ant-", "sk-", "sk_live_", "rk_test_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    *("glpat-", "xoxb-", "xapp-1-", "hooks.slack.com/services/", "AIza", "ya29.", "gsk_", "xai-", "pplx-", "dop_v1_"),
    *("npm_", "pypi-", "hf_", "SG.0123456789abcdef.", "eyJ01234567.eyJ01234567."),
)
TOKENS = [*(start + "a1" * 24 for start in STARTS), "AKIA" + "A1" * 8, "ASIA" + "A1" * 8]


@pytest.mark.parametrize("token", TOKENS)
def test_the_quick_look_that_skips_plain_text_misses_no_form_of_token(token):
    assert redact.redact_each(["plain words", f"it is {token}"]) == ["plain words", "it is [redacted]"]
