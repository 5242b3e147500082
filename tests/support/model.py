"""The real Claude Code, talking to a scripted model on loopback.

The program gets a scratch home, a dummy key and nothing else of the environment. A script
chooses each reply and the context size it reports, and every request is kept.
"""

import json
import subprocess
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .world import ROOT, copy_plugin, wait_for

DUMMY_KEY = "sk-ant-dummy-key-for-a-loopback-model"
CURRENT, OLDEST = "2.1.358", "2.1.240"
BROKEN_MOD = f"{CURRENT} with a broken mod"


def program(version):
    return ROOT / ".cache" / f"claude-{version.split()[0]}" / "node_modules/.bin/claude"


class Request:
    def __init__(self, body, headers):
        self.body = body
        self.session = headers.get("x-claude-code-session-id", "")
        self.from_subagent = "x-claude-code-agent-id" in headers
        messages = body["messages"]
        replies = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
        self.turn = len(replies)
        self.text = _strings(messages)
        first = messages[0]["content"]
        self.blocks = [{"text": first}] if isinstance(first, str) else first
        self.summarising = "create a detailed summary of the conversation" in self.text
        # What follows the model's last reply.
        self.tail = _strings(messages[replies[-1] + 1 if replies else 0 :])


def _strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(_strings, value)) if isinstance(value, list) else str(value)


@dataclass
class Reply:
    text: str = ""
    tokens: int = 20_000
    tools: list = field(default_factory=list)
    status: int = 200
    error: str = "api_error"
    headers: dict = field(default_factory=dict)

    def stream(self, model):
        usage = {"input_tokens": 50, "cache_read_input_tokens": self.tokens - 100, "output_tokens": 1}
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
        events = [{"type": "message_start", "message": {**message, "content": [], "usage": usage}}]
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": self.text})] if self.text else []
        for name, given in self.tools:
            call = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
            blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(given)}))
        for index, (start, delta) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        ending = {"stop_reason": "tool_use" if self.tools else "end_turn"}
        events += [{"type": "message_delta", "delta": ending, "usage": {"output_tokens": 50}}, {"type": "message_stop"}]
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def call(name, tokens=20_000, **given):
    return Reply(tools=[(name, given)], tokens=tokens)


def bash(command, tokens=20_000):
    return call("Bash", tokens, command=command)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {}
        status, kind, payload = 200, "application/json", '{"input_tokens": 100}'
        if "count_tokens" not in self.path:
            reply = Reply(self.server.host.aside)  # a title, or another side request
            if body.get("tools"):
                request = Request(body, {name.lower(): value for name, value in self.headers.items()})
                self.server.host.requests.append(request)
                reply = self.server.host.script(request)
            status, headers = reply.status, reply.headers
            if status == 200:
                kind, payload = "text/event-stream", reply.stream(body["model"])
            else:
                payload = json.dumps({"type": "error", "error": {"type": reply.error, "message": reply.text}})
        try:
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(payload.encode())))
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload.encode())
        except ConnectionError:
            pass  # the test killed the session


class Host:
    """Points the world's environment at the scripted model."""

    def __init__(self, world, version):
        self.world, self.claude = world, program(version)
        self.script = lambda request: Reply("Hello.")
        self.requests = []
        self.aside = "ok"
        self.plugin = ROOT
        self.has_mod = version == CURRENT
        if version == BROKEN_MOD:
            self.plugin = copy_plugin(world.folder / "broken")
            world.write("mod/register.tsx", "throw new Error('broken')\n", self.plugin)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.host = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        scratch = world.folder / "tmp"
        scratch.mkdir(mode=0o700)
        (world.folder / "path").mkdir()
        (world.folder / "path/claude").symlink_to(self.claude)
        world.env.update(
            dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(scratch)),
            PATH=f"{world.folder / 'path'}:{world.env['PATH']}",
            TERM="xterm-256color",
            ANTHROPIC_BASE_URL=f"http://127.0.0.1:{self._server.server_port}",
            ANTHROPIC_API_KEY=DUMMY_KEY,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL="1",
            CLAUDE_CODE_DISABLE_1M_CONTEXT="1",
        )
        answers = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(world.project): {"hasTrustDialogAccepted": True}},
        }
        world.write(".claude.json", answers, world.home)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def run(self, *args, **options):
        return self.world.run(self.claude, *args, **options)

    def ask(self, prompt, *args, **options):
        return self.run("-p", prompt, "--plugin-dir", self.plugin, *ALLOWED, *args, **options)

    def install(self):
        """From a marketplace, as a user does. Returns the folder that was added."""
        plugin = copy_plugin(self.world.folder / "my tools", self.plugin)
        self.run("plugin", "marketplace", "add", plugin)
        self.run("plugin", "install", "contextmd@contextmd")
        return plugin

    def sessions(self):
        """The main agent's requests, grouped by session in order of appearance."""
        grouped = {}
        for request in list(self.requests):
            if not request.from_subagent:
                grouped.setdefault(request.session, []).append(request)
        return list(grouped.values())


ALLOWED = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Skill,Agent")


class Terminal:
    """Claude Code in a tmux server of the test's own."""

    def __init__(self, host, socket):
        self.host, self.socket = host, socket

    def tmux(self, *args):
        argv = ["tmux", "-u", "-S", self.socket, "-f", "/dev/null", *map(str, args)]
        done = subprocess.run(argv, env=self.host.world.env, capture_output=True, encoding="utf-8", check=False)
        return done.stdout

    def open(self, *args, columns=200, hide_tmux=False):
        hiding = ["env", "-u", "TMUX", "-u", "TMUX_PANE", "-u", "TERM_PROGRAM"] if hide_tmux else []
        window = ["-x", columns, "-y", "100", "-c", self.host.world.project]
        self.tmux("new", "-d", *window, *hiding, self.host.claude, *args, *ALLOWED)
        self.see("❯")

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200")

    def until(self, condition):
        return wait_for(condition, explain=self.screen)

    def see(self, words):
        self.until(lambda: words in " ".join(self.screen().split()))

    def idle(self):
        self.until(lambda: "esc to interrupt" not in self.screen())

    def type(self, words, enter=True):
        self.tmux("send-keys", "-l", words)
        self.until(lambda: any(line.startswith("❯\xa0" + words[:40]) for line in self.screen().splitlines()))
        if enter:
            self.tmux("send-keys", "Enter")

    def close(self):
        self.tmux("kill-server")
