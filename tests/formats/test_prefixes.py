"""A reply's record of what was sent before its thinking, version 1. The sample must never change."""

import json
from pathlib import Path

SAMPLE = Path(__file__).with_name("reply-prefixes-v1.jsonl")
FIXED_PROMPT = 'export default (pi) => pi.on("before_agent_start", () => ({ systemPrompt: "Be brief." }));'


def start(pi, home, messages):
    """Nothing of Pi's release, of the folder or of the note stands before the messages."""
    home.model("anthropic")
    home.protect(options={"systemPromptGuidance": False})
    pi.extensions.append(home.write("prompt.ts", FIXED_PROMPT))
    lines = [{"type": "session", "version": 3, "id": "sample-session", "cwd": str(home.project)}]
    for number, message in enumerate(messages):
        parent = f"e{number - 1}" if number else None
        lines.append({"type": "message", "id": f"e{number}", "parentId": parent, "message": message})
    file = home.write("session.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    pi.start("--no-tools", "--session", str(file))


def test_thinking_that_held_still_goes_back_and_what_was_dropped_stays_so(pi, home):
    start(pi, home, map(json.loads, SAMPLE.read_text().splitlines()))

    replies = pi.say("Go on.").request.said_by("assistant")

    signatures = [reply["content"][0].get("signature") for reply in replies]
    assert signatures == ["a2VwdA==", None, "bGF0ZXI="]
