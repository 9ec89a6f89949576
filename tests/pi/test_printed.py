"""A command is the label of what it prints, in a real Pi."""

from harness import bash

VALUE = "heron-quartz-meadow"


def test_what_a_store_prints_is_masked_also_if_masking_was_off_when_it_ran(pi, home):
    vault = home.program("vault", f"echo {VALUE}")
    pi.say("/masking-toggle off")
    assert VALUE in pi.say("Look it up.", bash(f"{vault} kv get -field=value shop/db"), "Found.").request.text
    pi.say("/masking-toggle on")
    assert VALUE not in pi.say("Go on.", "Done.").request.text


def test_what_the_users_own_command_prints_is_masked(pi, home):
    store = home.program("pass", f"echo {VALUE}")
    pi.call("bash", command=f"{store} show shop/db")
    sent = pi.say("Use it.", "Done.").request.text
    assert "show shop/db" in sent and VALUE not in sent
