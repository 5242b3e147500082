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
        path = address.path.removeprefix(f"/repos/{NAME}").lstrip("/")
        status, headers, answer = self.server.github.answer(self.command, path, dict(parse_qsl(address.query)), body)
        payload = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(payload), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_POST = do_PATCH = do_GET


class GitHub:
    def __init__(self, world, socket):
        self.issues, self.comments, self.calls, self.board = {}, [], [], {}
        self.permissions = {"maintainer": "admin", "writer": "write", "reader": "read"}
        self.viewer, self.deleted = "maintainer", set()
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

    def open(self, title, body=None, user="writer", labels=(), **more):
        number = len(self.issues) + 1
        self.issues[number] = {**self._written(number, user), "number": number, "state": "open", **more}
        return self.edit(number, title=title, body=body, labels=labels)

    def edit(self, number, **fields):
        if "labels" in fields:
            fields["labels"] = [{"name": name} for name in fields["labels"]]
        self.issues[number].update(fields, updated_at=now())
        return self.issues[number]

    def labels(self, number):
        return sorted(label["name"] for label in self.issues[number]["labels"])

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
            return 201, {}, self.open(user=self.viewer, **body)
        if shape == "PATCH issues/N":
            return 200, {}, self.edit(number, **body)
        if shape == "POST issues/N/comments":
            return 201, {}, self.comment(number, body["body"], self.viewer)
        if shape == "GET pulls":
            found = [
                i for i in self.issues.values() if f"team:{i.get('head')}" == query["head"] and i["state"] == "open"
            ]
            return 200, {}, found
        if shape == "POST pulls":
            address = f"http://github.localhost/{NAME}/pull/{len(self.issues) + 1}"
            return 201, {}, self.open(user=self.viewer, pull_request={"url": address}, html_url=address, **body)
        if shape == "POST graphql":
            return 200, {}, self._graphql(body["query"], body["variables"])
        if (user := re.fullmatch(r"collaborators/(.*)/permission", path)) and user[1] in self.permissions:
            return 200, {}, {"permission": self.permissions[user[1]]}
        return 404, {}, {"message": "Not Found"}

    def _page(self, path, query, items):
        items = [item for item in items if item["updated_at"] >= query.get("since", "")]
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
