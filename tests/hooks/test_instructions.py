import pytest


def injected(world, agent="Explore", **env):
    return world.session(**env).fire("SubagentStart", agent_type=agent, agent_id="a1")


def test_no_files_no_output(world):
    world.write(".claude/CLAUDE.md", "The user's own memory.", world.home)
    assert injected(world, CLAUDE_PROJECT_DIR=str(world.home / "code")).silent


def test_every_kind_of_file_arrives_once(world):
    world.write("CLAUDE.md", "from the parent", world.folder)
    world.write("CLAUDE.md", "from the root\n<!-- for people only -->\n@.claude/CLAUDE.md")
    world.write(".claude/CLAUDE.md", "from dot claude")
    world.write("CLAUDE.local.md", "from local")
    world.write(".claude/rules/deep/style.md", "---\ndescription: x\n---\nfrom a rule")
    world.write(".claude/rules/api.md", '---\npaths:\n  - "src/**"\n---\nscoped')
    text = injected(world).model
    assert [text.count(f"from {w}") for w in ("the parent", "the root", "dot claude", "local", "a rule")] == [1] * 5
    assert "scoped" not in text and "for people only" not in text


@pytest.mark.parametrize(
    ("setting", "agent", "given"),
    [
        (None, "Plan", True),
        (None, "general-purpose", False),
        ([], "Explore", False),
        (["mine"], "mine", True),
        (["*"], "general-purpose", True),
    ],
)
def test_only_the_agents_the_host_skips_unless_set(world, setting, agent, given):
    world.write("CLAUDE.md", "Use tabs.")
    world.settings(subagents={"inject": setting})
    assert ("Use tabs." in injected(world, agent).model) == given


def test_what_the_user_excludes_from_the_host_is_left_out(world):
    for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/rules/a/b.md"):
        world.write(name, f"text of {name}")
    world.write(".claude/settings.local.json", {"claudeMdExcludes": ["**/CLAUDE.{local,x}.md", "**/rules/**"]})
    assert injected(world).model.count("text of") == 1
    assert injected(world, CLAUDE_CODE_DISABLE_CLAUDE_MDS="1").silent


def test_imports_inside_the_project_are_expanded_for_four_hops(world):
    world.write("CLAUDE.md", "@AGENTS.md")
    world.write("AGENTS.md", "hop 1, see @docs/2.md. `@code.md`\n```\n@code.md\n```\n@CLAUDE.md me@code.md")
    world.write("code.md", "from code")
    for hop in (2, 3, 4, 5):
        world.write(f"docs/{hop}.md", f"hop {hop} @{hop + 1}.md")
    text = injected(world).model
    assert [f"hop {hop}" in text for hop in (1, 2, 3, 4, 5)] == [True, True, True, True, False]
    assert "from code" not in text


def test_nothing_outside_the_project_is_read(world):
    secret = world.write(".ssh/config", "Host secret", world.home)
    world.write("CLAUDE.md", f"@~/.ssh/config @../home/.ssh/config @{secret} @link.md")
    for name in ("link.md", "CLAUDE.local.md"):
        (world.project / name).symlink_to(secret)
    (world.project / ".claude").mkdir()
    (world.project / ".claude/rules").symlink_to(world.home)
    world.write("notes.md", "Host secret", world.home)
    text = injected(world).model
    assert "@link.md" in text and "Host secret" not in text


def test_25000_characters_arrive_whole_in_numbered_parts(world):
    lines = [f"rule {number:04} ✅😀 " + "x" * 36 for number in range(500)]
    assert len(world.write("CLAUDE.md", "\n".join(lines) + "\n").read_text()) == 25_000
    outcome = injected(world)
    assert [f"part {number} of 3" in part for number, part in enumerate(outcome.parts, 1)] == [True] * 3
    assert [line for line in outcome.model.split("\n") if line.startswith("rule")] == lines
    assert "Cut" not in outcome.model


def test_more_than_that_says_what_was_cut_and_where_it_is(world):
    long, short = world.write("CLAUDE.md", "word " * 8_000), world.write("CLAUDE.local.md", "short")
    assert f"the rest of {long}, {short}" in injected(world).parts[-1]


def test_agents_md_stands_in_where_the_host_takes_it(world):
    world.write("AGENTS.md", "from agents")
    assert "from agents" in injected(world).model

    world.write("CLAUDE.md", "")
    world.write(".claude/rules/style.md", "from a rule")
    world.write(".claude/AGENTS.md", "from agents too")
    assert injected(world).model.count("from agents") == 2

    world.write("CLAUDE.local.md", "from the parent", world.folder)
    assert "from agents" not in injected(world).model

    option = {"options": {"instructionFiles": "claude-md-and-agents-md"}}
    world.write(".claude/settings.json", {"pluginConfigs": {"agents-md@builtin": option}}, world.home)
    assert injected(world).model.count("from agents") == 2


def test_what_powershell_appended_arrives_with_a_caution(world):
    path = world.write("CLAUDE.md", b"Use tabs. @logo.png\r\n" + "Run the tests.\r\nBe brief.\r\n".encode("utf-16-le"))
    world.write("logo.png", b"\x89PNG\0\0")
    text = injected(world).model
    assert text.endswith("Use tabs. @logo.png\nRun the tests.\nBe brief.") and text.count("not saved as UTF-8") == 1
    assert f"{path} is not UTF-8" in world.log() and "logo.png" not in world.log()


def test_a_code_page_is_named_and_utf_16_is_read(world):
    world.write("CLAUDE.md", "Ask José".encode("cp1252"))
    world.write("CLAUDE.local.md", "Ask Zoë".encode("utf-16"))
    text = injected(world).model
    assert "Ask Jos\ufffd" in text and "Ask Zoë" in text and text.count("not saved as UTF-8") == 1
