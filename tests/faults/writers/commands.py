"""Writes by a command, which on a full disk names the cause and changes nothing."""

import json
import re

from contextmd_hooks.issues.store import audit, store
from contextmd_hooks.issues.store.repo import Repo
from contextmd_hooks.session.queue import kept_copy

from ..injection import NoFault
from .base import MARK, Writer, command, mark_of, words

STATE = "# State\r\n\r\nPlan: 1 of 2\r\n\r\n## Blockers\r\n\r\n- mine\r\n\r\n## Notes\r\n\r\n" + "By hand.\r\n" * 500


class Command(Writer):
    def __init__(self, world):
        super().__init__(world)
        self.refused = set()

    def prepare(self, mark):
        super().prepare(mark)
        self._before = self._planning_files()

    def check_refusal(self, mark, refusal):
        super().check_refusal(mark, refusal)
        assert self._planning_files() == self._before, "it failed, and yet changed a file"
        self.refused.add(mark)
        self.check_recovery(self.marks())

    def check_recovery(self, found):
        assert self.refused.isdisjoint(found), "a write that failed has taken effect"

    def _planning_files(self):
        return {path: path.read_bytes() for path in self.world.project.glob(".planning/**/*") if path.is_file()}


class Queue(Command):
    def __init__(self, world):
        super().__init__(world)
        self.path = world.write(".planning/queue.json", [])

    def write(self, mark):
        command("queue", "add", words(mark))

    def marks(self):
        return list(map(mark_of, json.loads(self.path.read_text())))


class KeptQueue(Queue):
    def __init__(self, world):
        super().__init__(world)
        kept_copy.save(str(self.path), [])

    def marks(self):
        in_the_copy = [mark_of(item.text) for item in kept_copy.load(str(self.path))]
        assert self.refused.isdisjoint(in_the_copy), "a run would put in the item that was refused"
        return [mark for mark in super().marks() if mark in in_the_copy]


class State(Command):
    def __init__(self, world):
        super().__init__(world)
        self._path = world.write(".planning/STATE.md", STATE)

    def write(self, mark):
        command("plan", "add", "blocker", f"{mark} end")

    def marks(self):
        content = self._path.read_bytes().decode()
        assert re.sub(rf"- {MARK.pattern} end\r\n", "", content) == STATE
        return MARK.findall(content)


class NewTodo(Command):
    weight = 2
    folder = "pending"

    def write(self, mark):
        command("todo", "add", mark, "--body", words(mark))

    def marks(self):
        folders = {}
        for path in self.world.project.glob(".planning/todos/*/*.md"):
            mark = mark_of(re.fullmatch(r"---\n(?:\w+: .*\n)+---\n\n(.*)\n", path.read_text())[1])
            assert mark not in folders, f"doubled: {mark}"
            folders[mark] = path.parent.name
        return [mark for mark, folder in folders.items() if folder == self.folder]


class MovedTodo(NewTodo):
    folder = "completed"

    def prepare(self, mark):
        self.world.write(f".planning/todos/pending/{mark}.md", f"---\ntitle: {mark}\n---\n\n{words(mark)}\n")
        super().prepare(mark)

    def write(self, mark):
        command("todo", "complete", mark)

    def marks(self):
        assert len(list(self.world.project.glob(".planning/todos/*/*.md"))) == len(self.tried)
        return super().marks()


class NewIssue(Command):
    weight = 1

    def __init__(self, world):
        super().__init__(world)
        self.make_repository()

    def write(self, mark):
        command("issue", "create", "--title", mark, "--body", words(mark))

    def issues(self):
        repo = Repo(str(self.world.project))
        assert audit.verify(repo) == []
        return store.read(repo).all()

    def marks(self):
        return [mark_of(issue.body.strip()) for issue in self.issues()]


class Comment(NewIssue):
    def __init__(self, world):
        super().__init__(world)
        assert NoFault().run(lambda: command("issue", "create", "--title", "One")).succeeded

    def write(self, mark):
        command("issue", "comment", "1", "--body", words(mark))

    def marks(self):
        (issue,) = self.issues()
        return [mark_of(comment.body) for comment in issue.comments]
