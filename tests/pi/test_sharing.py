"""What /share and /bug let out is masked. `gh` is a stub, Radius a stubbed fetch, and /bug's gateway is on loopback."""

import base64
import email
import json
import re
import shutil
import time
import zipfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness import CHECKOUT, ECHO, bash
from harness.invented import CODENAME, GITHUB_TOKEN, PASSWORD, PIXEL
from harness.screenshots import Screenshot
from harness.terminal import Terminal

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")

ON_A_BRANCH = "Gx4nW8rTq2Lm7Vb"
SHORT = "x7Qp2z"
VALUES = (PASSWORD, GITHUB_TOKEN, CODENAME, ON_A_BRANCH, SHORT)


@pytest.fixture
def open_pi(home, provider):
    home.program("gh", '[ "$1" = gist ] && cp "$4" gist && echo http://127.0.0.1/gist/abc\nexit 0')
    home.env["PI_RADIUS_GATEWAY"] = provider.url
    with ExitStack() as stack:

        def start(*flags):
            extensions = (Path(__file__).with_name("radius.ts"), CHECKOUT)
            terminal = stack.enter_context(closing(Terminal(home, *flags, extensions=extensions, columns=160)))
            terminal.expect("pimask o")
            return terminal

        yield start


@pytest.fixture
def talked(pi, home):
    """A saved session. One value is on another branch, and one stands bare on this one. Gives one's placeholder."""
    home.protect(CODENAME)
    home.write("AGENTS.md", f"The project is {CODENAME}.")
    home.write("note", f"DB_PASSWORD={PASSWORD}\nGH={GITHUB_TOKEN}\nSMTP_PASSWORD={SHORT}\n")
    pi.say("Read the note.", bash("cat note; rm note"), "Read.")
    placeholder = pi.say(f"Use «{PASSWORD}».", f"I used {ECHO}.").seen
    file = pi.session_file
    pi.stop()
    *_, last = entries = [json.loads(line) for line in file.read_text().splitlines()]
    for number, text in enumerate((f"Aside: API_SECRET={ON_A_BRANCH}", f"Go on with {ON_A_BRANCH}")):
        append(entries, f"added{number}", last["id"], [{"type": "text", "text": text}])
    save(file, entries)
    return placeholder


def append(entries, name, parent, content, role="user", **more):
    message = {"role": role, "content": content, "timestamp": 1, **more}
    entries.append({"type": "message", "id": name, "parentId": parent, "timestamp": "2026-01-01", "message": message})


def save(file, entries):
    file.write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def add_images(home, data):
    """Puts one image in a message and in a tool's details."""
    [file] = home.agent.glob("sessions/*/*.jsonl")
    entries = [json.loads(line) for line in file.read_text().splitlines()]
    image = {"type": "image", "mimeType": "image/png", "data": data}
    details = {"content": [image], "url": f"data:image/png;base64,{data}"}
    append(entries, "image", entries[-1]["id"], [image], "toolResult", toolCallId="a", toolName="b", details=details)
    save(file, entries)


def data_of(page):
    return base64.b64decode(re.search(r'id="session-data"[^>]*>\s*([\w+/=]+)', page)[1]).decode()


def left_in(*texts):
    return [value for value in VALUES if any(value in text for text in texts)]


def share(terminal):
    terminal.submit("/share")
    return terminal.expect("pimask masked")


def report_bug(terminal, attaches, delivery):
    def pick(question, down):
        terminal.expect(question)
        terminal.press(*["Down"] * down, "Enter")

    terminal.submit("/radius-online")
    terminal.expect("radius: online")
    terminal.submit(f"/bug It fails with {PASSWORD}")
    pick("What went wrong?", 0)
    pick("Include the session transcript?", 0 if attaches == "transcript" else 1)
    if attaches != "transcript":
        pick("Attach a summary", 0)
    pick("Upload sends the report", 0 if delivery == "upload" else 1)


def test_a_gist_has_every_branch_masked(talked, open_pi, home):
    assert "Share URL" in share(open_pi("--continue"))
    page = home.read("gist")
    data = data_of(page)
    assert left_in(page, data) == []
    assert all(text in data for text in (f"I used {talked}.", "Aside: API_SECRET=", "Go on with", "The project is"))


def test_radius_gets_a_masked_branch_and_the_real_refresh_token(talked, open_pi, home):
    del home.env["PI_RADIUS_GATEWAY"]
    # Pi starts with this login as it is, and /share finds it too near its end.
    login = {"type": "oauth", "access": "old", "refresh": GITHUB_TOKEN, "expires": time.time() * 1000 + 240_000}
    home.write(home.agent / "auth.json", {"radius": login})
    assert "127.0.0.1/artifact" in share(open_pi("--continue"))
    assert GITHUB_TOKEN in home.read("refresh")
    entries = [json.loads(line) for line in home.read("radius").splitlines()]
    assert left_in(home.read("radius")) == [] and f"I used {talked}." in home.read("radius")
    assert "The project is" in entries[-1]["data"]["systemPrompt"] and not (home.project / "gist").exists()


def test_the_copy_is_masked_while_requests_are_not(talked, open_pi, home):
    home.protect(CODENAME, enabled=False, options={"unmaskedProviders": ["local-openai"]})
    share(open_pi("--continue"))
    assert left_in(data_of(home.read("gist"))) == []


@pytest.mark.parametrize("attaches", ["transcript", "summary"])
@pytest.mark.parametrize("delivery", ["upload", "zip"])
def test_every_file_of_a_bug_report_is_masked(talked, open_pi, home, provider, attaches, delivery):
    crash = {"timestamp": "2020-01-01T00:00:00Z", "message": f"no {GITHUB_TOKEN}", "stack": f"at {CODENAME}"}
    home.write(home.agent / "crashes.json", json.dumps([crash]))
    home.settings(shellCommandPrefix=f"echo {CODENAME}")
    terminal = open_pi("--continue")

    def summary(request):
        return f"It used {talked} and {re.findall(r'SMTP_PASSWORD=(.+)', request.text)[0]} then."

    provider.script[:] = [*[summary] * (attaches == "summary"), {"ok": True, "bug_report": {"id": "one"}}]
    report_bug(terminal, attaches, delivery)
    terminal.expect("pimask masked")

    if delivery == "zip":
        with zipfile.ZipFile(next(home.project.glob("*.zip"))) as archive:
            files = {name: archive.read(name).decode() for name in archive.namelist()}
    else:
        data = provider.received.pop().data
        header = b"Content-Type: multipart/form-data; boundary=" + data.split()[0][2:] + b"\r\n\r\n"
        parts = email.message_from_bytes(header + data).get_payload()
        files = {part.get_filename(): part.get_payload(decode=True).decode() for part in parts}
    assert left_in(*files.values()) == [] and not provider.leaks(PASSWORD, SHORT)
    assert json.loads(files["report.json"])["hint"] == f"It fails with {talked}"
    assert json.loads(files["diagnostics.json"])["crashes"][0]["message"].startswith("no ghp_")
    assert f"used {talked}" in files["summary.md" if attaches == "summary" else "session.jsonl"]


def test_without_a_copy_nothing_leaves(talked, open_pi, home, provider):
    terminal = open_pi("--continue")
    home.write(home.agent / "pi-data-masking/masking.config.json", "{")
    requests = len(provider.received)
    terminal.submit("/share")
    terminal.expect("Failed to export session: pimask blocked")
    report_bug(terminal, "transcript", "upload")
    terminal.expect("Export the report as a zip archive instead?")
    terminal.press("Enter")
    terminal.expect("Error: pimask blocked")
    assert len(provider.received) == requests and not [*home.project.glob("*.zip"), *home.project.glob("gist")]


@pytest.mark.parametrize("login", ["", "invented"])
def test_a_pi_whose_commands_cannot_be_wrapped_uploads_nothing(talked, open_pi, home, provider, login):
    home.env |= {"MOVE_COMMANDS": "1", "RADIUS_API_KEY": login}
    terminal = open_pi("--continue")
    requests = len(provider.received)
    terminal.submit("/share")
    terminal.expect("cannot mask what this Pi shares")
    report_bug(terminal, "transcript", "upload")
    terminal.expect("Export the report as a zip archive instead?")
    assert len(provider.received) == requests and not [*home.project.glob("radius"), *home.project.glob("gist")]


@pytest.mark.parametrize(("setting", "answer", "kept"), [("allow", (), 3), ("deny", (), 0), ("ask", ("Escape",), 0)])
def test_images_follow_the_setting(talked, open_pi, home, setting, answer, kept):
    home.protect(options={"attachments": setting})
    add_images(home, PIXEL)
    terminal = open_pi("--continue")
    terminal.submit("/share")
    if answer:
        terminal.expect("Send 1 unmasked?")
        terminal.press(*answer)
    terminal.expect("pimask masked")
    data = data_of(home.read("gist"))
    assert (data.count(PIXEL), data.count("left out of this copy")) == (kept, 3 - kept)


def test_with_no_setting_an_image_is_scanned(talked, open_pi, home):
    screen = Screenshot([f"password is {PASSWORD}", "Build finished with two warnings"])
    add_images(home, base64.b64encode(screen.encoded()).decode())
    share(open_pi("--continue"))
    [copy] = {base64.b64decode(data) for data in re.findall(r"iVBORw0KGgo[\w+/=]+", data_of(home.read("gist")))}
    assert (screen.left_of(PASSWORD, copy), screen.left_of("Build finished", copy)) == (0, 1)


def test_an_export_keeps_its_values_and_says_so_and_a_scrubbed_page_does_not(talked, open_pi, home):
    terminal = open_pi("--continue")
    terminal.submit("/export real.html")
    assert "exported to" in terminal.expect("holds real values")
    assert left_in(data_of(home.read("real.html"))) == list(VALUES)
    terminal.submit("/masking-scrub masked.html")
    terminal.expect("masked.html, with 5 values masked")
    data = data_of(home.read("masked.html"))
    assert left_in(data) == [] and f"I used {talked}." in data and "bash" in str(json.loads(data)["tools"])


def test_a_page_needs_a_saved_session(pi, home):
    assert "could not make a page" in pi.say("/masking-scrub empty.html").shown
    pi.say(GITHUB_TOKEN)
    assert "with 1 value masked" in pi.say("/masking-scrub empty.html").shown
