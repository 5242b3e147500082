"""A GitHub of one repository, which the real `gh` reaches over a Unix socket."""

import json
import re
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from time import gmtime, strftime
from urllib.parse import parse_qsl, urlencode, urlsplit

NAME = "team/app"


def now():
    return strftime("%Y-%m-%dT%H:%M:%SZ", gmtime())


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _body(self):
        if self.headers["transfer-encoding"] != "chunked":
            return self.rfile.read(int(self.headers["content-length"] or 0))
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data

    def do_GET(self):
        address, body = urlsplit(self.path), json.loads(self._body() or "null")
        self.server.github.hosts.add(self.headers["host"])
        # GitHub Enterprise Server has its API under this path.
        path = address.path.removeprefix("/api/v3").removeprefix(f"/repos/{NAME}").lstrip("/")
        status, headers, answer = self.server.github.answer(self.command, path, dict(parse_qsl(address.query)), body)
        payload = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(payload), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_POST = do_PATCH = do_DELETE = do_GET


class GitHub:
    def __init__(self, world, socket):
        self.issues, self.comments, self.calls, self.board = {}, [], [], {}
        self.permissions = {"maintainer": "admin", "writer": "write", "reader": "read"}
        self.viewer, self.deleted = "maintainer", set()
        self.reviews, self.line_comments, self.defined_labels, self.hosts = [], [], ["bug"], set()
        self._world = world
        # Called before each answer.
        self.meanwhile = lambda: None
        # Each is (method, pattern, whether the call takes effect, status, headers, message), and is used once.
        self.faults = []
        self._server = socketserver.ThreadingUnixStreamServer(socket, _Handler)
        self._server.github = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        world.write("gh/config.yml", f"http_unix_socket: {socket}\n", world.folder)
        world.env.update(
            GH_HOST="github.localhost",
            GH_TOKEN="dummy",
            GH_CONFIG_DIR=str(world.folder / "gh"),
            GH_NO_UPDATE_NOTIFIER="1",
            CONTEXTMD_GITHUB_REPO=NAME,
        )

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def writes(self):
        return [call for call in self.calls if call[0] != "GET"]

    def _written(self, identity, user):
        stamps = {"created_at": now(), "updated_at": now()}
        return {
            "id": identity,
            "node_id": f"N_{identity}",
            "user": {"login": user},
            "author_association": "MEMBER",
            **stamps,
        }

    def open(self, title, body=None, user="writer", labels=(), assignees=(), **more):
        number = len(self.issues) + 1
        self.issues[number] = {**self._written(number, user), "number": number, "state": "open", **more}
        return self.edit(number, title=title, body=body, labels=labels, assignees=assignees)

    def edit(self, number, **fields):
        if "labels" in fields:
            spellings = {name.lower(): name for name in self.defined_labels}
            fields["labels"] = [{"name": spellings.get(name.lower(), name)} for name in fields["labels"]]
        if "assignees" in fields:
            fields["assignees"] = [{"login": login} for login in fields["assignees"]]
        if "state" in fields:
            fields.setdefault("state_reason", "completed" if fields["state"] == "closed" else "reopened")
        self.issues[number].update(fields, updated_at=now())
        return self.issues[number]

    def labels(self, number):
        return sorted(label["name"] for label in self.issues[number]["labels"])

    def assignees(self, number):
        return [user["login"] for user in self.issues[number]["assignees"]]

    def merge(self, number):
        self.edit(number, state="closed", pull_request={"merged_at": now()})

    def review(self, number, body="", user="writer", state="CHANGES_REQUESTED", commit=None):
        review = self._written(5000 + len(self.reviews), user)
        del review["created_at"], review["updated_at"]
        commit = commit or self._tip(self.issues[number])
        self.reviews.append(review | {"body": body, "state": state, "commit_id": commit, "submitted_at": now()})
        self.reviews[-1]["pull_request_url"] = f"pulls/{number}"
        return self.reviews[-1]

    def line_comment(self, review, path, line, body, user=None, **more):
        written = self._written(7000 + len(self.line_comments), user or review["user"]["login"])
        place = {"path": path, "line": line, "original_line": line, "side": "RIGHT"}
        belongs = {"pull_request_review_id": review["id"], "pull_request_url": review["pull_request_url"]}
        self.line_comments.append({**written, **place, **belongs, "body": body, **more})

    def _tip(self, pull):
        """A closed pull request no longer follows its branch."""
        if pull["state"] == "open":
            pull["sha"] = self._world.git("rev-parse", pull["head"], cwd=self._world.remote)
        return pull["sha"]

    def _as_pull(self, pull):
        head = {"ref": pull["head"], "sha": self._tip(pull)}
        return pull | {"head": head, "merged_at": pull["pull_request"].get("merged_at")}

    def _can_push(self, login):
        return self.permissions.get(login.lower()) in ("admin", "write")

    def _allowed(self, fields):
        """Labels and assignees are silently dropped without push access."""
        dropped = () if self._can_push(self.viewer) else ("labels", "assignees")
        return {name: value for name, value in fields.items() if name not in dropped}

    def _assign(self, number, method, logins):
        """Whoever cannot be assigned is silently ignored."""
        if not self._can_push(self.viewer):
            return self.issues[number]
        logins = [login.lower() for login in logins]
        others = [login for login in self.assignees(number) if login not in logins]
        added = [login for login in logins if method == "POST" and self._can_push(login)]
        return self.edit(number, assignees=others + added)

    def comment(self, number, body, user="writer"):
        address = f"http://api.github.localhost/repos/{NAME}/issues/{number}"
        self.comments.append({**self._written(9000 + len(self.comments), user), "body": body, "issue_url": address})
        self.edit(number)
        return self.comments[-1]

    def answer(self, method, path, query, body):
        self.calls.append((method, path))
        self.meanwhile()
        fault = next((f for f in self.faults if f[0] == method and re.fullmatch(f[1], path)), None)
        result = self._route(method, path, query, body) if not fault or fault[2] else None
        if fault:
            self.faults.remove(fault)
            return fault[3], fault[4], {"message": fault[5]}
        return result

    def _route(self, method, path, query, body):
        shape, number = re.sub(r"\d+", "N", f"{method} {path}"), int(re.sub(r"\D", "", path) or 0)
        if shape == "GET issues":
            kept = [issue for issue in self.issues.values() if issue["number"] not in self.deleted]
            return self._page(path, query, [i for i in kept if query.get("state", "open") in ("all", i["state"])])
        if shape == "GET issues/comments":
            return self._page(path, query, self.comments)
        if number in self.deleted and "issues/N" in shape:
            return 410, {}, {"message": "This issue was deleted"}
        if shape == "GET issues/N" and number in self.issues:
            return 200, {}, self.issues[number]
        if shape.startswith("POST issues") and len(body.get("body", "")) > 65536:
            return (
                422,
                {},
                {"message": "Validation Failed", "errors": [{"field": "body", "message": "body is too long"}]},
            )
        if shape == "POST issues":
            return 201, {}, self.open(user=self.viewer, **self._allowed(body))
        if shape == "PATCH issues/N":
            if body.get("state") in (None, self.issues[number]["state"]):
                body.pop("state_reason", None)  # it is ignored unless the state changes
            return 200, {}, self.edit(number, **self._allowed(body))
        if shape in ("POST issues/N/assignees", "DELETE issues/N/assignees"):
            return 201 if method == "POST" else 200, {}, self._assign(number, method, body["assignees"])
        if shape == "POST issues/N/comments":
            return 201, {}, self.comment(number, body["body"], self.viewer)
        if path.startswith("pulls"):
            return self._route_pulls(shape, number, path, query, body)
        if path == "labels":
            return self._route_labels(method, query, body)
        if shape == "POST graphql":
            return 200, {}, self._graphql(body["query"], body["variables"])
        if (user := re.fullmatch(r"collaborators/(.*)/permission", path)) and user[1] in self.permissions:
            return 200, {}, {"permission": self.permissions[user[1]]}
        return 404, {}, {"message": "Not Found"}

    def _route_pulls(self, shape, number, path, query, body):
        if shape == "GET pulls":
            found = [i for i in reversed(self.issues.values()) if f"team:{i.get('head')}" == query["head"]]
            return 200, {}, [self._as_pull(i) for i in found if query.get("state", "open") in ("all", i["state"])]
        if shape == "POST pulls":
            address = f"http://github.localhost/{NAME}/pull/{len(self.issues) + 1}"
            pull = self.open(user=self.viewer, pull_request={"url": address}, html_url=address, **body)
            return 201, {}, self._as_pull(pull)
        if shape == "PATCH pulls/N":
            return 200, {}, self._as_pull(self.edit(number, **body))
        items = {"GET pulls/N/reviews": self.reviews, "GET pulls/N/comments": self.line_comments}[shape]
        return self._page(path, query, [item for item in items if item["pull_request_url"] == f"pulls/{number}"])

    def _route_labels(self, method, query, body):
        if method == "GET":
            return self._page("labels", query, [{"name": name} for name in self.defined_labels])
        if not self._can_push(self.viewer):
            return 404, {}, {"message": "Not Found"}
        if body["name"].lower() in map(str.lower, self.defined_labels):
            return 422, {}, {"message": "Validation Failed", "errors": [{"field": "name", "code": "already_exists"}]}
        self.defined_labels.append(body["name"])
        return 201, {}, body

    def _page(self, path, query, items):
        items = [item for item in items if item.get("updated_at", "") >= query.get("since", "")]
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        following = f"<http://api.github.localhost/repositories/1/{path}?{urlencode({**query, 'page': page + 1})}>"
        headers = {"link": f'{following}; rel="next"'} if page * size < len(items) else {}
        return 200, headers, items[(page - 1) * size : page * size]

    def _graphql(self, query, given):
        if "addProjectV2ItemById" in query:
            return {"data": {"addProjectV2ItemById": {"item": {"id": given["content"]}}}}
        if "updateProjectV2ItemFieldValue" in query:
            self.board[given["item"]] = given["option"]
            return {"data": {"updateProjectV2ItemFieldValue": {"projectV2Item": {"id": given["item"]}}}}
        if (given["owner"], given["number"]) != ("team", 3):
            return {"data": None, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve to a ProjectV2"}]}
        options = [{"id": name, "name": name} for name in ("Todo", "In Progress", "Done")]
        return {"data": {"repositoryOwner": {"projectV2": {"id": "P", "field": {"id": "F", "options": options}}}}}
