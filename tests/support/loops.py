"""What a session has stored of its loop."""

import json


def state(session, mode="ralph"):
    path = session.folder / f"{mode}-state.json"
    return json.loads(path.read_text()) if path.exists() else None
