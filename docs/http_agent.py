"""An `http` agent that reports its own machine's free disk space, once the gate allows it.

Run it as `AGENT_SECRET=... python3 http_agent.py 9000`.
"""

import hmac
import json
import os
import shutil
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.request import Request, urlopen

Json = dict[str, Any]

AUTHORIZATION = f"Bearer {os.environ['AGENT_SECRET']}".encode()


def check(api: Json, call: Json) -> Json:
    """Ask the gate whether this turn's speaker may have the call run."""
    request = Request(
        f"{api['url']}/v1/check",
        data=json.dumps(call).encode(),
        headers={"Authorization": f"Bearer {api['token']}"},
    )
    with urlopen(request, timeout=30) as response:
        verdict: Json = json.load(response)
    return verdict


def answer(api: Json, prompt: Json) -> str:
    """Reply to one message, or to the outcome of a call that was waiting."""
    if prompt["kind"] == "message":
        call: Json = {"tool": "disk_free", "args": {"path": prompt["text"]}}
    elif prompt["outcome"] in ("approved", "always_allowed"):
        call = prompt["call"]
    else:
        return f"I did not look: {prompt['words'] or prompt['outcome']}"

    verdict = check(api, call)
    if verdict["decision"] == "wait":
        return ""  # The gateway has told the speaker, and the outcome starts a new turn.
    if verdict["decision"] != "allow":
        return str(verdict["reason"])
    try:
        return f"{shutil.disk_usage(call['args']['path']).free >> 20} MiB is free."
    except OSError as error:
        return f"I could not look: {error.strerror}"


class Handler(BaseHTTPRequestHandler):
    """Takes one turn for each request."""

    def do_POST(self) -> None:
        """Read a turn, and respond with the reply."""
        offered = self.headers.get("Authorization", "").encode()
        if not hmac.compare_digest(offered, AUTHORIZATION):
            self.send_error(401)
            return
        turn = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = "\n\n".join(answer(turn["api"], prompt) for prompt in turn["prompts"])
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"text": text}).encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
