"""A support ticket goes through a real Pi, with the real name model."""

import re

from harness import bash
from harness.models import offline_hub

# The lists, the titles and the greetings find none of these.
NAMES = ("Tendai", "Oyelaran", "Ravindra", "Achterberg")
TICKET = """Subject: parcel never came

I ordered a desk in May. Your driver, Tendai, left a note but no parcel. I spoke to Oyelaran on the phone, who said
that Ravindra would call me back.
"""
CODE = "class Okonkwo(Parser):\n    depth = Fibonacci(3)\n    return Marshal.load(depth)\n"


def test_a_ticket_and_a_prompt_arrive_without_names_and_a_tool_gets_them_back(new_pi, home):
    home.env |= offline_hub()
    home.protect(options={"nameModel": True})
    home.write("ticket.txt", TICKET)
    home.write("parser.py", CODE)
    pi = new_pi()
    prompt = "note: Achterberg wants an answer"  # The filter would take this line for a record's field.
    turn = pi.say(prompt, bash("cat ticket.txt"), bash("cat parser.py"), "Alan Turing would have read it faster.")
    sent = turn.request.text
    assert [name for name in NAMES if name in sent] == []
    assert "left a note but no parcel" in sent and "class Okonkwo(Parser):" in sent
    driver = re.search(r"Your driver, (\w+), left", sent)[1]

    sent = pi.say("Write it down.", bash(f"echo {driver} > driver.txt"), "Done.").request.text
    assert home.read("driver.txt") == "Tendai\n"
    assert "Alan Turing would have" in sent and "Tendai" not in sent

    requests = pi.do("compact", *[f"Summary: {driver} drove."] * 2).requests
    sent = "\n".join(request.text for request in requests)
    assert f"Your driver, {driver}, left" in sent and [name for name in NAMES if name in sent] == []


def test_without_its_model_prose_is_withheld_and_code_goes_on(new_pi, home):
    home.protect(options={"nameModel": str(home.root / "missing")})
    home.write("parser.py", CODE)
    sent = new_pi().say(TICKET, bash("cat parser.py"), "Read.").request.text
    assert "pimask withheld this text" in sent and "class Okonkwo(Parser):" in sent
    assert [name for name in NAMES if name in sent] == []
