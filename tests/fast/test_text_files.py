"""Bytes to text, as a hook and as a command does it, and files that another process holds open."""

import errno
import os

import pytest

from contextmd_hooks.claude.answer import Answer
from contextmd_hooks.cli import code_pages
from contextmd_hooks.core import files
from contextmd_hooks.core.errors import Error
from contextmd_hooks.core.exact_text import ExactText
from contextmd_hooks.core.settings import Settings
from contextmd_hooks.session.handoff import folders, handoff_file, notes_file

WESTERN = [
    "Don’t touch the users table",
    "“Acme™”",
    "3×",
    "©",
    "créé",
    "“CRÉÉ” — …",
    "Price is €5 or £4",
    "—" * 20,
    "\xa0" * 8 + "indented café",
    "Gérer les élèves déjà inscrits « à l’école »",
    "Größe prüfen und Änderungen übernehmen",
    "¿Qué pasó con el diseño?",
    "ATENÇÃO: não é possível",
    "Allow äöüßÄÖÜ in names",
    "Test with áéíóú",
    "Support àáâãäå",
    "Don’t change the café table.\nTest with áéíóúàèìòù",
]
OTHERS = [
    ("cp1251", "Исправить ошибку в парсере"),
    ("cp1251", "Сделать экспорт в CSV"),
    ("cp949", "파서의 오류를 수정한다"),
    ("cp949", "테스트 추가"),
    ("cp932", "パーサーのバグを修正"),
    ("cp932", "古いファイルを削除して、プロジェクトを再ビルドします。"),
]
ENGLISH = "- [ ] Handle an empty file with a clear error\n" * 100
SHAPES = ["{}", "# Plan\n\n- [ ] {}\n", '["{}"]\n', f"{ENGLISH}Last activity: {{}}\n{ENGLISH}{ENGLISH}"]


@pytest.fixture(autouse=True)
def nothing_told_yet(monkeypatch):
    monkeypatch.setattr(files, "undecoded", set())
    code_pages._tell.cache_clear()


@pytest.fixture(params=["hook", "command"])
def as_either(request):
    if request.param == "command":
        request.getfixturevalue("as_a_command")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_unicode_is_read_without_a_word_and_written_back_as_it_was(as_either, capsys, encoding):
    data = "\ufeffcafé\r\n完了 Ã©§¶\r\n".encode(encoding)
    assert files.decode(data, "plan.md") == "café\n完了 Ã©§¶\n"
    source = ExactText(data, "plan.md")
    assert source.encode_normalized(source.normalized() + "é\n") == data + "é\r\n".encode(encoding)
    assert (capsys.readouterr().err, files.undecoded) == ("", set())


@pytest.mark.parametrize(("encoding", "words"), [("cp1252", words) for words in WESTERN] + OTHERS)
def test_a_command_reads_a_code_page_in_short_and_long_files(as_a_command, encoding, words):
    for shape in SHAPES:
        assert files.decode(shape.format(words).encode(encoding)) == shape.format(words)


def test_a_command_says_once_what_it_took_a_file_for(as_a_command, capsys):
    for _ in range(2):
        files.decode("Исправить ошибку в парсере".encode("cp1251"), "plan.md")
    assert capsys.readouterr().err.count("plan.md is not UTF-8, and was read as Windows-1251") == 1


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("café ".encode() + b"\xff x", "café \ufffd x"),
        ("완료 수정".encode()[:-1], "완료 수\ufffd"),
        (b"\xef\xbb\xbfcaf\xe9", "caf\ufffd"),
        (b"\xef\xbb\xbfd\xe9j\xe0 vu", "d\ufffdj\ufffd vu"),
        ("café".encode("utf-16") + b"\n", "café\ufffd"),
    ],
)
def test_a_damaged_byte_costs_one_character_and_is_reported(as_either, capsys, data, expected):
    assert files.decode(data, "plan.md") == expected
    assert "plan.md" in capsys.readouterr().err + "".join(files.take_undecoded())


@pytest.mark.parametrize(
    "data",
    [
        *(words.encode(encoding) for encoding, words in OTHERS),
        "café “x”".encode("cp1252"),
        "café".encode() + b"\x81",
        "パーサーのバグを修正する ".encode("cp932") + b"\xfb\xfc\xee\xe0",  # one character, by both of its codes
    ],
)
def test_an_edit_leaves_the_other_lines_byte_for_byte(as_either, data):
    source = ExactText(data + b"\r\n- [ ] a\r\n", "plan.md")
    assert source.encode(source.content.replace("[ ]", "[x]")) == data + b"\r\n- [x] a\r\n"


def test_a_hook_gives_no_lone_surrogate_to_the_model():
    output = Answer(model="caf\udce9 😀", user="\ud83d").wire("Stop")
    assert (output["hookSpecificOutput"]["additionalContext"], output["systemMessage"]) == ("caf\ufffd 😀", "\ufffd")


def test_a_hook_ignores_only_the_settings_that_it_cannot_read(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "user"))
    (tmp_path / ".claude").mkdir()
    content = '{"checks": {"test": "pytest -k café", "lint": "ruff check"}}'
    (tmp_path / ".claude/contextmd.json").write_bytes(content.encode("cp1252"))
    settings = Settings(str(tmp_path))
    assert settings["checks.lint"] == "ruff check" and not settings["checks.test"]
    assert "checks.test has characters that are not UTF-8" in settings.check_problems[0]


def test_notes_in_a_code_page_stay_in_it_when_a_hook_adds_to_them(tmp_path, monkeypatch):
    path = tmp_path / "notes.md"
    before = "## Other notes\r\n\r\n- Исправить ошибку в парсере\r\n".encode("cp1251")
    path.write_bytes(before)
    for _ in range(2):
        notes_file.add(str(path), [(notes_file.OTHER, "café")], set())
    assert path.read_bytes().startswith(before) and path.read_bytes().count(b"- caf&#233; (") == 1

    monkeypatch.setattr(files, "choose_encoding", code_pages.choose)
    assert notes_file.read(str(path))[0].text == "Исправить ошибку в парсере"


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_a_change_of_status_keeps_a_handoffs_encoding(as_either, tmp_path, encoding):
    content = "---\r\nversion: 2\r\nstatus: {}\r\n---\r\n\r\n# Handoff\r\n\r\n파서의 오류를 수정한다\r\n"
    path = tmp_path / "handoff.md"
    path.write_bytes(content.format("unfinished").encode(encoding))
    folders.set_meta(str(path), status=handoff_file.RESUMED)
    assert path.read_bytes() == content.format("resumed").encode(encoding)


def test_text_that_the_encoding_cannot_hold_is_refused(as_a_command):
    source = ExactText("café".encode("cp1252"), "STATE.md")
    with pytest.raises(Error, match="cannot hold '완'"):
        source.encode("완료")
    assert source.storable("é 완") == "é &#50756;"


@pytest.fixture
def held_open(monkeypatch):
    """Makes a function of `os` fail as it does on Windows while another process has the file."""
    monkeypatch.setattr(files, "_IS_WINDOWS", True)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)

    def hold(function, times):
        real = getattr(os, function)
        refusals = iter(range(times))

        def refusing(*args, **options):
            if next(refusals, None) is not None:
                raise PermissionError(errno.EACCES, "Access is denied")
            return real(*args, **options)

        monkeypatch.setattr(os, function, refusing)

    return hold


def test_writing_reading_and_deleting_wait_for_another_process(tmp_path, held_open):
    path = tmp_path / "session.json"
    path.write_bytes(b"old")
    held_open("replace", times=3)
    files.write_atomic(str(path), b"new")
    held_open("open", times=3)
    assert files.read_bytes(str(path)) == b"new"
    held_open("unlink", times=3)
    files.remove(str(path))
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_is_never_let_go_is_named_and_stays_whole(tmp_path, held_open):
    path = tmp_path / "session.json"
    path.write_bytes(b"old")
    held_open("replace", times=1000)
    with pytest.raises(PermissionError, match=r"session\.json'"):
        files.write_atomic(str(path), b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
