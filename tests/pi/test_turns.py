"""An ordinary conversation: the provider gets placeholders, the user and the tools get values."""

import base64
import json
import re
from urllib.parse import unquote

import pytest

from harness import ECHO, PATIENCE, Failure, Hold, ToolCall, bash
from harness.invented import AWS_KEY_ID, CODENAME, GITHUB_TOKEN, HOST, PASSWORD, PERSON, PIXEL
from pimask.ui.note import NOTE


@pytest.mark.usefixtures("each_api")
def test_a_value_goes_round_through_a_tool_and_the_provider_never_has_it(pi, home, provider):
    home.protect(CODENAME)

    turn = pi.say(f"Note «{CODENAME}» down.", bash(f"echo {ECHO} | tee note.txt"), f"I noted {ECHO}.")

    placeholder = turn.seen
    assert re.fullmatch(r"[A-Z][a-z]{4}-[A-Z][a-z]{5}-[1-9]\d{3}", placeholder)
    assert home.read("note.txt") == f"{CODENAME}\n"
    assert turn.request.newest.strip() == placeholder
    assert turn.reply == f"I noted {CODENAME}."
    assert pi.say(f"And «{CODENAME}» again.").seen == placeholder
    assert not provider.leaks(CODENAME)


def test_files_are_read_edited_and_written_as_if_the_model_saw_them(pi, home, provider):
    home.protect(HOST, "王小明的密码本")
    home.write("hosts.ini", f"primary = «{HOST}»\r\nowner = 王小明的密码本\r\n")

    def edit(request):
        old = f"«{request.quoted[-1]}»"
        return ToolCall("edit", {"path": "hosts.ini", "edits": [{"oldText": old, "newText": f"{ECHO}:5432"}]})

    def copy(request):
        return ToolCall("write", {"path": "owner.txt", "content": re.findall(r"owner = (\w+)", request.text)[0]})

    turn = pi.say("Add the port.", ToolCall("read", {"path": "hosts.ini"}), edit, copy)

    assert turn.failed_tools == [False] * 3
    assert home.read("hosts.ini") == f"primary = {HOST}:5432\r\nowner = 王小明的密码本\r\n"
    assert home.read("owner.txt") == "王小明的密码本"
    assert not provider.leaks(HOST, "王小明的密码本")


def test_with_no_config_tokens_and_variables_are_masked_and_commands_keep_the_variables(pi, home, provider):
    home.env["DEPLOY_PASSWORD"] = PASSWORD
    home.write("notes.txt", f"{GITHUB_TOKEN}\n{AWS_KEY_ID}\n{PERSON}\n")

    turn = pi.say("Look around.", bash('cat notes.txt; echo "$DEPLOY_PASSWORD" | tee got.txt'))

    assert home.read("got.txt") == f"{PASSWORD}\n"
    assert PERSON in turn.request
    assert len(turn.request.newest.splitlines()) == 4
    assert not provider.leaks(GITHUB_TOKEN, AWS_KEY_ID, PASSWORD)


def test_the_system_prompt_and_the_users_own_shell_commands_are_masked(pi, home, provider):
    home.protect(CODENAME, HOST)
    home.write("AGENTS.md", f"This is project «{CODENAME}».")
    pi.call("bash", command=f"echo «{HOST}»")

    request = pi.say("Go on.").request

    assert len(set(request.quoted)) == 2
    assert not provider.leaks(CODENAME, HOST)


def test_what_a_pattern_found_is_masked_without_its_context_too(pi, home, provider):
    home.protect({"type": "regex", "pattern": r"badge (?:no\.|#) ?([A-Z]{3}-\d{6})", "flags": "i"})

    turn = pi.say("First «KLM-204817» alone, then Badge no. KLM-204817.", ECHO)

    assert turn.request.newest == f"First «{turn.seen}» alone, then Badge no. {turn.seen}."
    assert turn.reply == "KLM-204817"
    assert not provider.leaks("KLM-204817")


def test_an_edit_of_the_config_applies_to_the_very_next_request(pi, home):
    assert pi.say(f"«{CODENAME}»").seen == CODENAME

    config = home.protect(CODENAME)
    assert CODENAME not in pi.say("The folder has only now appeared.").request

    rules = json.dumps({"rules": [{"id": "host", "real": HOST}]}, indent=1).replace("\n", "\r\n")
    home.write(config.with_suffix(".swap"), f"\ufeff{rules}").replace(config)
    request = pi.say(f"An editor replaced the file. {HOST}").request
    assert HOST not in request
    assert CODENAME not in request, "once masked, always masked"


def test_a_request_with_nothing_to_mask_is_byte_for_byte_that_of_plain_pi_and_the_note(pi, new_pi, home):
    home.protect(CODENAME, options={"attachments": "allow"})
    script = [["Let me see.", bash("printf 'a\\tb \\033[1mc\\r\\n'")], "Fine."]
    image = {"type": "image", "mimeType": "image/png", "data": PIXEL}

    def bytes_sent(one):
        turn = one.say("Odd text: \0 \u2028 \ud83d 🙂 e\u0301 «x»", *script, images=[image])
        return [request.data for request in turn.requests]

    masked = bytes_sent(pi)
    assert len(masked) == 2
    note = json.dumps(f"\n\n{NOTE}", ensure_ascii=False)[1:-1].encode()
    assert [data.replace(note, b"", 1) for data in masked] == bytes_sent(new_pi(extensions=[]))


def test_structure_and_image_bytes_stay_when_a_rule_matches_them(pi, home):
    home.protect("assistant", "scripted", "tool_fixed_id", PIXEL[8:30], options={"attachments": "allow"})
    image = {"type": "image", "mimeType": "image/png", "data": PIXEL}

    request = pi.say("«assistant»", ToolCall("bash", {"command": "true"}, "tool_fixed_id"), images=[image]).request

    assert request.quoted[-1] != "assistant"
    assert request.body["model"] == "scripted"
    assert request.said_by("assistant")[0]["tool_calls"][0]["id"] == "tool_fixed_id"
    assert PIXEL in request


def test_encoded_and_cut_values_do_not_slip_out(pi, home, provider):
    home.protect(PASSWORD)
    encoded = base64.b64encode(PASSWORD.encode()).decode()
    # Pi keeps the last 50 KB of the output, which here starts inside the value.
    home.write("long.txt", PASSWORD + "." * (50 * 1024 - len(PASSWORD) + 3))
    home.write("encoded.txt", encoded)

    turn = pi.say("Read them.", bash("cat encoded.txt"), bash("cat long.txt"))

    assert turn.failed_tools == [False, False]
    assert not provider.leaks(encoded, PASSWORD[5:])


def test_a_retry_after_a_providers_error_sends_the_same_bytes(pi, home, provider):
    home.protect(CODENAME)
    home.settings(retry={"enabled": True, "baseDelayMs": 1})

    turn = pi.say(f"«{CODENAME}»", Failure(503, "overloaded"), ECHO)

    assert turn.requests[0].data == turn.requests[1].data
    assert turn.reply == CODENAME
    assert not provider.leaks(CODENAME)


def test_messages_typed_during_a_reply_are_masked(pi, home, provider):
    home.protect(CODENAME, HOST)
    hold = Hold()
    finish = pi.begin("Start.", ["Working.", hold])
    assert hold.reached.wait(PATIENCE)

    pi.call("steer", message=f"«{CODENAME}»")
    pi.call("follow_up", message=f"«{HOST}»")
    hold.release.set()

    assert len(finish().request.quoted) == 2
    assert not provider.leaks(CODENAME, HOST)


def test_pis_complaint_about_invalid_arguments_is_masked(pi, home, provider):
    home.protect(CODENAME)

    turn = pi.say(f"«{CODENAME}»", ToolCall("write", {"contents": ECHO}))

    assert turn.failed_tools == [True]
    assert turn.seen in turn.request.newest
    assert not provider.leaks(CODENAME)


def test_a_file_that_the_model_prints_as_bytes_shows_the_placeholder(pi, home, provider):
    home.write(".env", f"DEPLOY_TOKEN={GITHUB_TOKEN}")
    script = 'console.log(JSON.stringify(fs.readFileSync(".env")))'

    printed = pi.say("Is there a stray byte?", bash(f"node -e '{script}'")).request.newest
    placeholder = pi.say(f"And «{GITHUB_TOKEN}»?").seen

    assert bytes(json.loads(printed)["data"]).decode() == f"DEPLOY_TOKEN={placeholder}"
    assert not provider.leaks(GITHUB_TOKEN)


def test_a_pattern_that_could_run_on_into_another_encoded_line_still_masks(pi, home, provider):
    home.protect({"type": "regex", "pattern": "project=([^;]+)"})
    encoded = "".join(f"%{byte:02X}" for byte in CODENAME.encode())

    sent = pi.say(f"project%3D{encoded}\nplain words\nand more\nother%20words").request.newest

    assert "project%3D" in sent
    assert encoded not in sent
    assert CODENAME not in unquote(sent)


def test_a_file_that_the_model_dumps_shows_the_placeholder(pi, home, provider):
    home.write(".env", f"DEPLOY_TOKEN={GITHUB_TOKEN}\r\n")

    dump = pi.say("Is there a stray byte?", bash("od -c .env")).request.newest
    placeholder = pi.say(f"And «{GITHUB_TOKEN}»?").seen

    assert "".join(cell for row in dump.splitlines() for cell in row.split()[1:]) == rf"DEPLOY_TOKEN={placeholder}\r\n"
    assert not provider.leaks(GITHUB_TOKEN)
