import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextmd_hooks.checks import failure_key, output
from contextmd_hooks.core import commands, text


def many(line, count=300):
    return "".join(line.format(n=n) + "\n" for n in range(count))


TABLE = many("app/errors_{n}.py      4      4     0%") + "app/errors.py  1  1  0%\nTOTAL 1200"
PASSING = (
    many("test_a.py::test_error_handling[ValueError: FAILED {n}] PASSED [ 10%]")
    + many("test_error_{n} (test_a.T) ... ok")
    + many("  ✓ throws Error: failed {n}")
    + many("# Subtest: reports an error {n}\nok {n} - reports an error {n}")
)
FRAMES = many('  File "app.py", line {n}, in step\n    step()', 40)
REPORTS = [
    (">       assert total == 3\nE       assert 1 == 3", "assert total == 3"),
    (
        f"ERROR: test_sum (test_a.T)\n-----\nTraceback (most recent call last):\n{FRAMES}KeyError: 'sum'",
        "KeyError: 'sum'",
    ),
    ("not ok 7 - adds up\n  ---\n  error: |-\n    1 !== 3", "1 !== 3"),
    ("✖ adds up (6.1ms)\n  AssertionError [ERR_ASSERTION]\n\n  1 !== 3", "1 !== 3"),
    ("  ● adds up\n\n    Expected: 3\n    Received: 1", "Received: 1"),
    ("--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 1, want 3", "got 1, want 3"),
    ("thread 'sum' panicked at src/lib.rs:4:5:\n  left: 1", "left: 1"),
    ("sum.c:4:5: error: 'total' undeclared", "undeclared"),
    ("sum.ts(4,5): error TS2304: Cannot find name", "Cannot find name"),
    ("FAILED: the sum is wrong", "the sum is wrong"),
]


def test_short_output_is_kept_whole():
    assert output.excerpt("x" * 4000) == "x" * 4000


@pytest.mark.parametrize(("report", "wanted"), REPORTS, ids=[wanted for _, wanted in REPORTS])
def test_the_failure_is_found_between_passing_tests_and_a_table(report, wanted):
    logs = many("ERROR:root:handled {n}\n    Error: handled {n}")
    shown = output.excerpt(f"{PASSING}{logs}{report}\n{TABLE}")
    assert wanted in shown
    assert "lines left out" in shown
    assert shown.endswith("TOTAL 1200")


@pytest.mark.parametrize("line", ["TypeError: no sum", "the upload failed: no space", "Segmentation fault"])
def test_a_failure_of_no_known_runner_is_found(line):
    assert line in output.excerpt(f"{PASSING}{TABLE}\n{line}\n{TABLE}")


def test_a_long_list_of_failed_tests_does_not_hide_the_first_reason():
    shown = output.excerpt(many("test_a.py::test_{n} FAILED [ 10%]") + many("E   assert {n} == -1") + TABLE)
    assert "assert 0 == -1" in shown


def test_with_no_sign_of_failure_the_end_is_kept_and_the_rest_counted():
    mark, *kept = output.excerpt(many("line {n}", 900).strip()).split("\n")
    assert mark == f"[… {900 - len(kept)} lines left out …]"
    assert kept[-1] == "line 899"


def test_errors_that_passing_tests_print_do_not_hide_a_runners_report():
    assert "assert 1 == 3" in output.excerpt(many("error: no option {n}") + "E   assert 1 == 3\n" + TABLE)


def test_a_lone_huge_line_gets_all_the_room():
    shown = output.excerpt("start" + "x" * 9000 + "end")
    assert len(shown) > 3900
    assert shown.startswith("start")
    assert shown.endswith("end")


@given(st.lists(st.tuples(st.sampled_from(["E   x\n", "\n", "ok\n", "😀", "x", "Traceback \n"]), st.integers(1, 600))))
def test_an_excerpt_is_never_over_the_limit(runs):
    whole = "".join(piece * count for piece, count in runs)
    assert text.units(output.excerpt(whole)) <= 4000


@pytest.mark.parametrize(
    "line",
    [
        "seed: {}",
        "Using --randomly-seed={}",
        "Randomized with seed {}",
        "Run options: --seed {}",
        "Seed:        -{}",
        "PYTHONHASHSEED={}",
        "-test.shuffle 17{}",
        "worker pid={} died",
        "(node:{}) Warning",
        "listening on port {}",
        "E   refused: 127.0.0.1:{}",
        "E   refused: ('127.0.0.1', {})",
        "listen EADDRINUSE :::{}",
        "container 3fa9c1d{} is gone",
        "E   assert <Job at 0x7f3a00{}> is None",
        "1 failed in {}.25s",
        "  duration_ms: 1.{}",
        "E   no /tmp/pytest-{}/a.txt",
    ],
)
def test_a_random_number_does_not_change_the_key(line):
    assert failure_key.of(line.format(5)) == failure_key.of(line.format(41234))


def test_an_estimate_that_jest_prints_on_some_runs_does_not_change_the_key():
    assert failure_key.of("Time: 4.3 s") == failure_key.of("Time: 2.1 s, estimated 5 s")


def test_ids_and_times_do_not_change_the_key():
    first = f"2026-01-01T23:59:59.5Z no job {uuid.UUID(int=7)}\nrequest 12345678\n✓ adds\n==== in 9.9s ===="
    second = (
        f"2026-01-02T00:00:01.25Z no job {uuid.UUID(int=2**127 - 9)}\nrequest 9f3ab2c1\n✓ adds (3 ms)\n=== in 10.1s ==="
    )
    assert failure_key.of(first) == failure_key.of(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a.py ..F. [ 80%]\nb.py F [100%]\nFAILED a\nFAILED b", "b.py F [ 20%]\na.py F... [100%]\nFAILED b\nFAILED a"),
        ("..F.E\n  1) adds\n  2) sums", "EF...\n  1) sums\n  2) adds"),
        ("not ok 1 - adds\nok 2 - sums", "ok 1 - sums\nnot ok 2 - adds"),
        ("[gw0] [ 50%] FAILED a\n[gw1] [100%] PASSED b", "[gw0] [ 50%] PASSED b\n[gw1] [100%] FAILED a"),
    ],
)
def test_the_order_of_tests_does_not_change_the_key(first, second):
    assert failure_key.of(first) == failure_key.of(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("9 failed", "8 failed"),
        ("assert 1 == 3", "assert 2 == 3"),
        ("assert 10000 == 3", "assert 20000 == 3"),
        ("assert 100000000 == 3", "assert 200000000 == 3"),
        ("assert 1.5 == 3", "assert 2.5 == 3"),
        ("assert [1,2] == []", "assert [1,3] == []"),
        ("assert 0x10 == 3", "assert 0x20 == 3"),
        ("assert 'a' == 'b'", "assert 'A' == 'b'"),
        ("assert port == 80", "assert port == 81"),
        ("Received: 0.1", "Received: 0.2"),
        ("FAILED test_a", "FAILED test_b"),
        ("a.c:4:5: error", "a.c:9:5: error"),
    ],
)
def test_a_real_change_changes_the_key_even_above_a_table(first, second):
    assert failure_key.of(f"{first}\n{TABLE}") != failure_key.of(f"{second}\n{TABLE}")


def test_where_the_cap_cut_the_output_does_not_change_the_key():
    lines = many("a line of the log, with the number {n}", 9000)
    whole = lines + commands.CUT_MARK + lines
    moved = lines[:-70] + commands.CUT_MARK + lines[70:]
    assert failure_key.of(whole) == failure_key.of(moved)
    assert failure_key.of(whole + "9 failed") != failure_key.of(whole + "8 failed")
