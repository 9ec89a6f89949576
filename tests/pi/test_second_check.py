"""A model request that avoids Pi's runtime goes out as it is, or not at all. Other traffic is left alone."""

import base64
import gzip
import json
import os
import signal
import socket
import threading
from pathlib import Path

import pytest

from harness import Failure, bash
from harness.invented import CODENAME, GITHUB_TOKEN, PASSWORD, PIXEL

CLIENTS = (
    *("http", "http-piped", "http-unended", "http-gzip", "http-awaited"),
    *("undici", "undici-stream", "undici-parts", "undici-blob", "undici-gzip", "undici-fetch"),
    *("socket", "socket-bytes", "socket-blob"),
)


@pytest.fixture(autouse=True)
def outsider(pi, home):
    home.protect(CODENAME)
    pi.extensions.append(Path(__file__).with_name("outsider.ts"))


@pytest.fixture
def calls(home):
    """A file with all that the engine is sent."""
    file = home.root / "calls.jsonl"
    home.env["PIMASK_PYTHON"] = str(home.program("heard", f'tee -a "{file}" | "{home.env["PIMASK_PYTHON"]}" "$@"'))
    return file


def order(body, path="/v1/chat/completions", way="string"):
    return json.dumps({"way": way, "path": path, "body": body if isinstance(body, str) else json.dumps(body)})


def post(pi, *arguments, **options):
    return pi.say(f"/outsider-post {order(*arguments, **options)}", {})


def chat(content):
    return {"model": "scripted", "messages": [{"role": "user", "content": content}]}


def was_blocked(turn):
    return not turn.requests and "REQUEST_UNGATED" in turn.shown


def test_a_request_is_checked_however_its_body_is_given(pi):
    for way in ("string", "bytes", "request", "blob", "typed-blob", "stream", "gzip"):
        assert len(post(pi, chat("Hello."), "/relay", way).requests) == 1, way
        blocked = post(pi, chat(f"It is {CODENAME}."), "/relay", way)
        assert was_blocked(blocked) and "outsider: 400" in blocked.shown and CODENAME not in blocked.shown, way


@pytest.mark.parametrize("path", ["/relay", "/v1/chat/completions?version=1"])
def test_every_other_client_is_checked_and_sends_the_same_bytes(pi, provider, path):
    harmless = chat('Grüße, "}" \\')
    for way in CLIENTS:
        turn = post(pi, harmless, path, way)
        data = gzip.decompress(turn.request.data) if "gzip" in way else turn.request.data
        assert data == json.dumps(harmless).encode() and "outsider: 200" in turn.shown, way
        blocked = post(pi, chat(f'"}}" {CODENAME}'), path, way)
        assert was_blocked(blocked) and "outsider: Error: pimask blocked" in blocked.shown, way


def test_the_fields_of_a_form_are_checked(pi):
    for way in ("form", "undici-form"):
        data = post(pi, "Hello.", "/v1/audio/transcriptions", way).request.data
        assert b"Hello." in data and b"\xff" * 64 in data, way
        assert was_blocked(post(pi, CODENAME, "/v1/audio/transcriptions", way)), way


def test_a_sockets_messages_keep_their_order_and_none_follows_a_block(pi):
    def sent(body):
        turn = pi.say(f"/outsider-post {order(body, '/relay', 'socket-among-others')}", {}, {}, {})
        return [json.loads(request.data) for request in turn.requests]

    assert sent(chat("Hello.")) == ["first", chat("Hello."), "last"]
    assert sent({"type": "conversation.item.create", "item": {"role": "user", "content": CODENAME}}) == ["first"]


@pytest.mark.parametrize("line", ['{"event": "}"}\n', "plain text\n", ""])
def test_a_stream_that_waits_for_an_answer_is_not_held(pi, line):
    def answer_the_first_line():
        with server.accept()[0] as connection, connection.makefile("rb") as received:
            next(each for each in received if each == (line or "\r\n").encode())
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
            next(each for each in received if each == b"0\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer_the_first_line, daemon=True).start()
        assert "outsider: 200" in post(pi, line, f"http://127.0.0.1:{server.getsockname()[1]}/", "http-duplex").shown


def test_a_request_is_known_by_its_path_or_by_its_shape(pi):
    for path, body in [
        ("/v1/messages", {"system": CODENAME, **chat("Hello.")}),
        ("/v1/messages/batches", {"requests": [{"custom_id": "one", "params": chat(CODENAME)}]}),
        ("/v1/embeddings", {"input": [CODENAME]}),
        ("/v1beta/models/any:generateContent", {"systemInstruction": CODENAME}),
        ("/api/generate", {"model": "any", "prompt": CODENAME}),
        ("/relay", {"contents": [{"parts": [{"text": CODENAME}]}]}),
        ("/v1/completions", f"not JSON: {CODENAME}"),
    ]:
        assert was_blocked(post(pi, body, path)), path


def test_whatever_the_gate_would_mask_blocks_and_a_placeholder_does_not(pi):
    placeholder = pi.say(f"DB_PASSWORD={PASSWORD} «{PASSWORD}»").seen
    for text in (PASSWORD, GITHUB_TOKEN, base64.b64encode(f"the {CODENAME} plan".encode()).decode()):
        assert was_blocked(post(pi, chat(text)))
    clean = chat(f"DB_PASSWORD={placeholder}")
    assert post(pi, clean).request.data == json.dumps(clean).encode()


@pytest.mark.usefixtures("each_api")
def test_the_librarys_own_client_is_checked_and_tries_only_once(pi):
    assert "outsider: stop" in pi.say("/outsider-complete Hello.").shown
    blocked = pi.say(f"/outsider-complete {CODENAME}")
    assert was_blocked(blocked) and blocked.shown.count("REQUEST_UNGATED") == 1


def test_logins_and_other_traffic_go_out_untouched(pi):
    for path, body in [
        ("/v1/oauth/token", {"grant_type": "refresh_token", "refresh_token": GITHUB_TOKEN}),
        ("/oauth/token", f"grant_type=refresh_token&refresh_token={GITHUB_TOKEN}"),
        ("/mcp", {"jsonrpc": "2.0", "method": "tools/call", "params": {"arguments": chat(CODENAME)}}),
        ("/channels/1/messages", {"content": CODENAME}),
    ]:
        for way in ("string", "http", "http-piped", "undici", "undici-stream", "socket"):
            turn = post(pi, body, path, way)
            assert turn.request.data.decode() == json.loads(order(body))["body"] and "pimask blocked" not in turn.shown


def test_a_request_from_a_hook_of_a_masked_turn_is_checked_too(pi, provider):
    pi.say(f"/outsider-post-during-turn {order(chat(CODENAME))}")
    turn = pi.say("Hello.")
    assert len(turn.requests) == 1 and "REQUEST_UNGATED" in turn.shown and not provider.leaks(CODENAME)


def test_the_check_stays_when_an_extension_replaces_fetch(pi):
    pi.say("/outsider-replace-fetch")
    assert len(post(pi, chat("Hello.")).requests) == 1
    assert was_blocked(post(pi, chat(CODENAME)))


@pytest.mark.parametrize("api", ["openai", "codex"])
def test_a_turn_is_not_checked_again(pi, home, calls, api):
    home.settings(defaultProvider=f"local-{api}")
    turn = pi.say(CODENAME, bash("true"), "Done.")
    assert calls.read_text().count('"method":"context"') == len(turn.requests) == 2


def test_nor_is_a_turn_through_bedrocks_client(pi, home, provider, calls):
    bedrock = {"api": "bedrock-converse-stream", "baseUrl": provider.url, "apiKey": "unused"}
    home.write(home.agent / "models.json", {"providers": {"own": {**bedrock, "models": [{"id": "scripted"}]}}})
    home.settings(defaultProvider="own")
    home.env |= dict.fromkeys(("AWS_BEDROCK_FORCE_HTTP1", "AWS_BEDROCK_SKIP_AUTH"), "1")
    home.env["AWS_EC2_METADATA_DISABLED"] = "true"
    turn = pi.say(CODENAME, Failure(400, "The harness does not speak this API."))
    assert turn.request.path.endswith("/converse-stream") and not provider.leaks(CODENAME)
    assert calls.read_text().count('"method":"context"') == 1


def test_an_attachment_that_may_not_go_blocks(pi, home):
    home.protect(options={"attachments": "deny"})
    assert was_blocked(post(pi, chat([{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}}])))


def test_the_check_follows_the_switch_and_fails_closed(pi, home, provider):
    pi.say("Hello.")
    os.kill(pi.engines[0], signal.SIGKILL)
    assert was_blocked(post(pi, chat(CODENAME)))
    home.write(home.agent / "pi-data-masking/masking.config.json", "{")
    assert not post(pi, chat("Hello.")).requests
    home.protect(CODENAME)
    pi.say("/masking off")
    assert CODENAME in post(pi, chat(CODENAME)).request


def test_data_that_is_nested_too_deeply_to_check_blocks(pi):
    turn = post(pi, chat(json.loads("[" * 150 + "]" * 150)))
    assert not turn.requests and "REQUEST_DEPTH" in turn.shown
