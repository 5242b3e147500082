"""What a session is told of its part of a plan."""

from contextmd_hooks.planning.plans.ledger import Ledger
from contextmd_hooks.planning.plans.reading import parse
from contextmd_hooks.runner.plans import brief
from contextmd_hooks.runner.plans.checklist import Checklist

from ..support import plans


def first_brief(content, name="plan.md"):
    checklist = Checklist(parse(content.encode(), name), "item")
    return brief.whole(checklist.plan, name, checklist.next(), checklist.place(), Ledger())


def test_it_has_the_item_whole_the_text_around_it_and_the_criteria():
    told = first_brief(plans.PLAIN)
    assert "Write rows\n  Quote a field that holds a comma.\n  - [ ] a step" in told
    assert "Amounts are whole cents." in told and "A spreadsheet opens it" in told and "Add the command" not in told


def test_the_criteria_survive_when_a_long_text_is_cut():
    background = "Background.\n\n" * 3000
    told = first_brief(f"{background}{plans.PLAIN}\n## More\n\n{background}")
    assert "whole cents" not in told and "A spreadsheet opens it" in told


def test_a_story_has_its_criteria_and_notes():
    story = '{"title": "Write rows", "acceptanceCriteria": ["Commas are quoted"], "notes": "Mind the locale."}'
    told = first_brief(f'{{"description": "A ledger", "userStories": [{story}]}}', "prd.json")
    assert "- Commas are quoted" in told and "Mind the locale." in told and "A ledger" in told
