"""Values that were never anybody's secret. Tokens are put together here so that no scanner finds one in a file."""

from __future__ import annotations

import random
import string


def token(prefix: str, length: int, alphabet: str = string.ascii_letters + string.digits) -> str:
    return prefix + "".join(random.Random(f"{prefix} {length}").choices(alphabet, k=length))


# Only a rule makes these secret.
CODENAME = "Heron-Quartz-4471"
HOST = "db1.orchard-labs.net"
PERSON = "Marta Kowalczyk"

# The built-in detectors know these.
AWS_KEY_ID = token("AKIA", 16, string.ascii_uppercase + "234567")
GITHUB_TOKEN = token("ghp_", 36)

# Found only beside a telling name, or as the value of a variable.
PASSWORD = token("k7", 16)

# A PNG of one pixel, in base64.
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
