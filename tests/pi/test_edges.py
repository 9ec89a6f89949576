"""Ways in which Pi or another extension moves text about behind the gate's back."""

import json
import sys

import pytest

from harness import CHECKOUT, ECHO, Thinking, ToolCall, bash
from harness.invented import CODENAME, GITHUB_TOKEN, PASSWORD

PIN = {"type": "regex", "pattern": r"pin=«([^»]+)»"}


@pytest.fixture
def extension(pi, home):
    def load(body):
        pi.extensions.append(home.write(home.root / "other.ts", f"export default function (pi) {{ {body} }}"))

    return load


def test_arguments_that_pi_rearranges_are_replayed_as_the_model_wrote_them(pi, home, provider):
    home.protect(PIN)
    home.write("door", "old\n")
    edits = json.dumps([{"oldText": "old", "newText": pi.say("pin=«4821»").seen}])

    turn = pi.say("Save it.", ToolCall("edit", {"path": "door", "edits": edits}), "Saved.")

    assert home.read("door") == "4821\n"
    assert edits in turn.request.text


def test_a_fork_from_before_a_value_was_found_still_masks_it(pi, home, provider):
    home.protect(PIN)
    pi.say("Hello.")
    seen = pi.say(f"pin=«{PASSWORD}»").seen

    pi.call("fork", entryId=pi.call("get_fork_messages")["messages"][0]["entryId"])

    assert pi.say(f"«{PASSWORD}»").seen == seen != PASSWORD


def test_a_value_that_the_model_chose_keeps_its_signed_thinking_when_a_tool_shows_it(pi, home):
    pi.use("anthropic")
    home.write(".env", "DB_PASSWORD=\n")
    choice = [Thinking(f"I pick {PASSWORD}"), bash(f"sed -i s/=/={PASSWORD}/ .env")]

    turn = pi.say("Set a password.", choice, bash("cat .env"), "Set.")

    assert f"I pick {PASSWORD}" in turn.request.text
    assert turn.request.newest.strip() == f"DB_PASSWORD={PASSWORD}"


def test_a_plain_word_that_an_extension_adds_to_the_payload(pi, home, provider, extension):
    home.protect("bluefalcon")
    extension('pi.on("before_provider_request", (e) => ({ ...e.payload, metadata: { name: "bluefalcon" } }));')

    assert len(pi.say("Hello.").request.body["metadata"]["name"]) == len("bluefalcon")
    assert not provider.leaks("bluefalcon")


def test_data_in_a_schema_under_keys_that_json_schema_does_not_know(pi, home, provider, extension):
    home.protect(CODENAME, "48213377")
    schema = json.dumps({"type": "object", "example": {CODENAME: 48213377}, "x-owner": {"type": CODENAME}})
    extension(f'pi.registerTool({{ name: "t", label: "t", description: "d", parameters: {schema}, execute() {{}} }});')

    assert "x-owner" in pi.say("Hello.").request
    assert not provider.leaks(CODENAME, "48213377")


def test_a_summary_that_an_extension_builds_from_the_masked_copies(pi, home, provider, extension):
    extension("""
      pi.on("session_before_compact", ({ preparation: p }) => ({
        compaction: { ...p, summary: JSON.stringify([p.messagesToSummarize, p.turnPrefixMessages]) },
      }));
    """)
    seen = pi.say(f"«{GITHUB_TOKEN}»").seen
    pi.say("More.")
    pi.do("compact")

    assert pi.say("Save it.", bash(f"echo {ECHO} > out"), "Saved.").seen == seen
    assert home.read("out") == f"{GITHUB_TOKEN}\n"


def test_a_summary_request_that_cannot_be_scanned_fails_and_leaves_the_history(pi, home, provider):
    home.protect({"type": "regex", "pattern": r"(a|aa)+\1(?<!a)b"})
    pi.say("Remember the heron.")
    pi.say("More.")

    turn = pi.do("compact", customInstructions="a" * 4000 + "b")

    assert "SCAN_TIMEOUT" in turn.shown
    assert "Remember the heron." in pi.say("Go on.").request


def test_a_search_in_a_folder_whose_name_starts_with_a_tilde(pi, home):
    home.program("rg", "exit 1")
    home.write("~old/notes", "hello\n")
    pi.start("--tools", "grep")

    turn = pi.say("Search.", ToolCall("grep", {"pattern": "absent", "path": "~old"}), "Done.")

    assert turn.request.newest == "No matches found"


def test_a_bare_id_is_refused_and_a_manuals_example_can_be_written_back(pi, home):
    home.write(home.agent / "pi-secret-mask/config.json", {})
    example = "Pass ${secret:psm_mask_example} to a tool."
    identifier = pi.say(f"{example} «{GITHUB_TOKEN}»").seen.split()[1].removeprefix("id=")
    writes = [ToolCall("write", {"path": name, "content": text}) for name, text in (("a", identifier), ("b", example))]

    assert pi.say("Write.", *writes, "Done.").failed_tools == [True, False]
    assert home.read("b") == example


def test_the_config_counts_again_once_the_switch_is_back(pi, home):
    home.protect(CODENAME)
    pi.say("/masking-toggle")
    pi.say("/masking-toggle")
    home.protect(CODENAME, enabled=False)

    assert pi.say(f"«{CODENAME}»").seen == CODENAME


def test_the_model_cannot_confirm_a_project_and_a_no_holds(pi, home, provider):
    home.protect(CODENAME)
    home.protect(in_project=True, enabled=False)
    command = f"{sys.executable} {CHECKOUT}/src/pimask/__main__.py trust"
    pi.answers = ["No, only"]

    assert pi.say("Set up.", bash(command), bash("echo pimask trust"), "Done.").failed_tools == [True, False]
    assert home.run(*command.split()).returncode == 0
    assert pi.say(f"«{CODENAME}»").seen != CODENAME


def test_a_search_of_pis_folder_passes_and_a_diff_of_the_config_is_dropped(pi, home):
    home.write(".pi/skills/a.md", "a skill\n")
    assert pi.say("Look.", bash("find .pi -type f; grep -r skill .pi"), "Seen.").failed_tools == [False]

    home.protect({"real": CODENAME, "description": "the merger"}, in_project=True)
    turn = pi.say("Diff.", bash("git init -q; git add -A; git diff --cached"), "Seen.")
    assert "+a skill" in turn.request.newest and "the merger" not in turn.request


def test_a_prompt_is_counted_once_and_obeys_an_edit_made_just_before(pi, home, provider):
    pi.say("Hello.")
    assert "Masked 1 value" in pi.say(f"«{GITHUB_TOKEN}»").shown

    home.protect(CODENAME)
    assert "Masked 1 value" in pi.say(f"«{CODENAME}»").shown
    home.write(home.agent / "pi-data-masking/masking.config.json", "{")
    blocked = pi.say("Once more.")

    assert not blocked.requests and blocked.shown.count("pimask blocked this request") == 1
    assert not provider.leaks(GITHUB_TOKEN, CODENAME)
