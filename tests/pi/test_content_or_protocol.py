"""A field is protocol only in its own place, and only if it looks the part. All else is masked."""

import base64
import random
from pathlib import Path

import pytest

from harness.invented import CODENAME, GITHUB_TOKEN, PIXEL

RANDOM_BYTES = random.Random(4).randbytes(600)
CIPHERTEXT = base64.b64encode(RANDOM_BYTES).decode()
FERNET_TOKEN = base64.urlsafe_b64encode(b"\x80\0\0\0\0\x68" + RANDOM_BYTES).decode()


@pytest.fixture
def add(pi, home):
    pi.extensions.append(Path(__file__).with_name("adding.ts"))
    return lambda **additions: home.write("additions.json", additions)


def image(data):
    return {"type": "image", "mimeType": "image/png", "data": data}


def smuggling_blocks(value):
    """Blocks that hold the value under a key that is protocol somewhere else."""
    return [
        {"type": "text", "text": value, "redacted": True},
        {"type": "text", "text": "Hello", "id": value, "name": value, "thinkingSignature": value, value: 1},
        {"type": "note", "id": value, "signature": value, "role": value, "data": value},
        {"type": value},
        image(value),
    ]


def test_a_protocol_key_hides_nothing_in_the_context(pi, home, add):
    home.protect(options={"attachments": "allow"})
    home.settings(defaultProvider="local-pi")
    value, blocks = GITHUB_TOKEN, smuggling_blocks(GITHUB_TOKEN)
    signed = {"type": "text", "text": "Hello", "textSignature": value}
    arguments = dict.fromkeys(["type", "id", "name", "role", "encrypted_content", "thoughtSignature"], value)
    call = {"type": "toolCall", "id": "call_1", "name": "bash", "arguments": arguments, "redacted": True}
    add(
        messages=[
            {"role": "user", "content": [*blocks, signed, {**call, "id": value}], "model": value, "toolName": value},
            {"role": "assistant", "content": [*blocks, call], "stopReason": "toolUse", "usage": {"totalTokens": 1}},
        ]
    )

    request = pi.say(f"«{value}»").request

    assert value not in request
    sent_call = request.body["context"]["messages"][-1]["content"][-1]
    assert sent_call == {**call, "arguments": dict.fromkeys(arguments, request.quoted[0])}


def test_a_protocol_key_hides_nothing_in_the_payload(pi, home, add):
    home.protect(options={"attachments": "allow"})
    home.settings(defaultProvider="local-responses")
    value = GITHUB_TOKEN
    encoded = base64.b64encode(f"TOKEN={value}\n".encode() * 6).decode()
    items = [
        {"role": "user", "name": value, "id": value, "content": smuggling_blocks(value)},
        {"type": "reasoning", "encrypted_content": value, "summary": [{"type": "summary_text", "text": value}]},
        {"type": "redacted_thinking", "data": f"{CIPHERTEXT} {value}"},
        {"type": "compaction", "encrypted_content": encoded},
        {"type": "input_file", "filename": value, "file_data": f"data:text/plain;base64,{encoded}"},
        {"type": "tool_use", "id": "call_1", "input": {"type": "tool_use", "id": value, "name": value}},
        {"functionCall": {"name": "bash", "args": {"thoughtSignature": value}}, "thoughtSignature": value},
        {"type": "text", "text": f"iVBORw0KGgo {value}"},
    ]
    add(payload={"input": items, "tools": [{"name": "t", "parameters": {"type": value, "format": value, value: 1}}]})

    request = pi.say(f"«{value}»").request

    assert len(request.body["input"]) > len(items)
    assert value not in request
    assert encoded not in request


def test_ciphertext_files_and_ids_that_an_extension_adds_are_not_rewritten(pi, home, add):
    home.settings(defaultProvider="local-responses")
    home.protect(CIPHERTEXT[40:52], PIXEL[20:32], CODENAME, options={"attachments": "allow"})
    items = [
        {"type": "compaction", "id": f"cmp_{CODENAME}", "encrypted_content": FERNET_TOKEN},
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": CIPHERTEXT},
        {"role": "assistant", "content": [{"type": "redacted_thinking", "data": CIPHERTEXT}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm", "signature": CIPHERTEXT}]},
        {"role": "assistant", "reasoning_details": [{"type": "reasoning.encrypted", "data": CIPHERTEXT}]},
        {"role": "model", "parts": [{"functionCall": {"name": CODENAME}, "thoughtSignature": CIPHERTEXT}]},
        {"role": "user", "parts": [{"inlineData": {"mimeType": "application/pdf", "data": CIPHERTEXT}}]},
        {"role": "user", "content": [{"type": "document", "source": {"type": "base64", "data": CIPHERTEXT}}]},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}]},
        {"role": "user", "images": [PIXEL]},
    ]
    add(payload={"input": [*items, {"role": "user", "content": CIPHERTEXT}]})

    *sent, as_text = pi.say("Hello.").request.body["input"][-len(items) - 1 :]

    assert sent == items
    assert CIPHERTEXT[40:52] not in as_text["content"]


def test_an_approval_covers_only_the_very_same_bytes(pi, home, add):
    home.protect(options={"attachments": "ask"})
    approved = PIXEL[:16] + CIPHERTEXT
    twin = approved[:100] + approved[100:104][::-1] + approved[104:]

    add(messages=[{"role": "user", "content": [image(approved)]}])
    pi.answers = [0]
    assert approved in pi.say("Look.").request

    add(messages=[{"role": "user", "content": [image(approved), image(twin)]}])
    declined = pi.say("And this.")
    assert len(declined.dialogs) == 1
    assert (approved in declined.request, twin in declined.request) == (True, False)

    urls = [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}} for data in (approved, twin)]
    add(payload={"messages": [{"role": "user", "content": urls}]})
    added = pi.say("Both again.")
    assert not added.dialogs
    assert [block["type"] for block in added.request.body["messages"][-1]["content"]] == ["image_url", "text"]
    assert twin not in added.request
