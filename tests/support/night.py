"""A night's run on a small real project, for a test and for the manual's picture."""

import sys

from .model import ALLOWED, Reply, bash, call

TASK = "Store amounts as whole cents, and add a monthly total to the ledger"
COMMAND = ("run", TASK, "--until", "python -m pytest -q", "--", *ALLOWED)
ANSWER = "Round half to even, as the bank does."
CORRECTION = "Keep the amounts in Ledger.entries as integers. No floats anywhere."

_FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "ledger.py": """class Ledger:
    def __init__(self):
        self.entries = []

    def add(self, date, amount):
        self.entries.append((date, float(amount)))

    def total(self):
        return sum(amount for _, amount in self.entries)
""",
    "test_ledger.py": """from ledger import Ledger


def ledger_of(*entries):
    ledger = Ledger()
    for entry in entries:
        ledger.add(*entry)
    return ledger


def test_amounts_are_whole_cents():
    assert ledger_of(("2026-01-03", "0.10"), ("2026-01-04", "0.20")).total() == 30


def test_the_total_of_a_month():
    assert ledger_of(("2026-01-03", "1.00"), ("2026-02-01", "2.00")).monthly_total("2026-02") == 200
""",
}
_MONEY = """from decimal import Decimal


def to_cents(amount):
    return int(Decimal(amount) * 100)
"""
_FIRST_NOTES = """## Decisions and why
- Amounts are parsed with Decimal in money.py, because a float cannot hold 0.10.

## Next steps
- Use to_cents in Ledger.add, then write monthly_total."""
_QUESTION = """Ledger.add now stores cents. The 2019 import has amounts with three decimals, such as 4.005.

CONTEXTMD_BLOCKED: How should those be rounded?
- Half up, which gives 4.01
- Half to even, which gives 4.00"""
_MONTHLY = """
    def monthly_total(self, month):
        return {}
"""
_IN_A_MONTH = "sum(amount for date, amount in self.entries if date.startswith(month))"


def _sessions(world):
    def write(name, content, tokens):
        return call("Write", tokens, file_path=str(world.project / name), content=content)

    def replace(name, old, new, tokens):
        code = f"import pathlib; p = pathlib.Path({name!r}); p.write_text(p.read_text().replace({old!r}, {new!r}))"
        return bash(f"{sys.executable} - <<'END'\n{code}\nEND", tokens)

    def add_monthly_total(expression, tokens):
        return bash(f"cat >> ledger.py <<'END'\n{_MONTHLY.format(expression)}END", tokens)

    return [
        [write("money.py", _MONEY, 60_000), bash("cat ledger.py; sleep 0.3", 148_000), Reply(_FIRST_NOTES, 150_000)],
        [
            replace("ledger.py", "float(amount)", "to_cents(amount)", 45_000),
            replace("ledger.py", "class Ledger", "from money import to_cents\n\n\nclass Ledger", 62_000),
            Reply("Amounts are cents now.", 70_000),
            bash("grep -n monthly test_ledger.py", 88_000),
            Reply(_QUESTION, 96_000),
        ],
        [
            add_monthly_total(f"float({_IN_A_MONTH})", 40_000),
            write("legacy.py", "USE_FLOATS = True\n", 52_000),
            Reply("Added monthly_total. It returns a float, for older callers.\nCONTEXTMD_DONE", 58_000),
        ],
        [
            replace("money.py", "int(Decimal(amount) * 100)", "round(Decimal(amount) * 100)", 38_000),
            add_monthly_total(_IN_A_MONTH, 55_000),
            bash("python -m pytest -q", 66_000),
            Reply(
                "Amounts are whole cents, rounded half to even, and Ledger has monthly_total.\nCONTEXTMD_DONE", 71_000
            ),
        ],
    ]


def play(host):
    """Returns what the owner saw after each command."""
    world = host.world
    world.commit(_FILES, "The ledger")
    sessions = _sessions(world)
    host.script = lambda request: sessions[len(host.sessions()) - 1][request.turn]

    seen = {"asked": world.cli(*COMMAND, code=1).stdout}
    world.cli("runs", "say", ANSWER)
    seen["wrong"] = world.cli(*COMMAND).stdout
    world.write("TODO.md", "Mine: tell the accountant.\n")
    seen["undo"] = world.cli("runs", "undo", "--to", 2).stdout
    world.cli("runs", "say", CORRECTION)
    seen["morning"] = world.cli(*COMMAND).stdout
    return seen
