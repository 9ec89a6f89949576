"""Runs a command in a new network namespace, beside a hub that has no model, and prints what it tried to reach.

Usage: unshare --map-root-user --net python alone.py COMMAND...
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

SET_INTERFACE_FLAGS, UP = 0x8914, 1
asked = []


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        asked.append(self.path)
        self.send_error(404)

    do_HEAD = do_POST = do_GET


def attempts():
    """The kernel's count of packets that were sent, and of those that had no route."""
    headings, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    counters = dict(zip(headings, counts, strict=True))
    if (ipv6 := Path("/proc/net/snmp6")).exists():
        counters |= dict(map(str.split, ipv6.read_text().splitlines()))
    return sum(int(counters.get(family + name, 0)) for family in ("", "Ip6") for name in ("OutRequests", "OutNoRoutes"))


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this namespace has more than loopback"
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    hub = HTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=hub.serve_forever, daemon=True).start()
    before = attempts()
    env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    done = subprocess.run(sys.argv[1:], env=env, capture_output=True, text=True)
    print(json.dumps({"output": done.stdout + done.stderr, "packets": attempts() - before, "asked": asked}))
