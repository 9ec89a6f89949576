"""Reads hosts from URLs and addresses. Where clients disagree about a host, every reading counts."""

from __future__ import annotations

import re
from urllib.parse import unquote

from pimask.guards.destinations.entries import canonical
from pimask.guards.destinations.reach import LOCAL, UNCLEAR, Reach, as_proxy, joined
from pimask.guards.shell.braces import expand_braces
from pimask.guards.shell.script import UNKNOWN

# Matches a URL's scheme. Web schemes take any slashes, as in a browser. Others need `://`, and are captured. `\0`
# stands for text that is unknown until the command runs.
_SCHEME = re.compile(r"(?i)(?:https?|wss?|ftps?):[/\\]*(?![\d/\\]+\Z)|https?:[/\\]+|([a-z\0][a-z\d+.:\0-]{0,31}?)://")
_URL_IN_TEXT = re.compile(r"""(?i)(?<![a-z\d+.-])[a-z][a-z\d+.-]{0,31}://[^\s'"`<>]*""")
_LOCAL_SCHEMES = re.compile(r"(?i)file|unix|\w+\+unix|(?:jdbc:)?sqlite.*|npipe|git\+file")
# What follows these names a bucket at the vendor, not a host.
_BUCKET_SCHEMES = re.compile(r"(?i)s3[an]?|gs|az|fileb")
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:]*)(?::(.*))?", re.DOTALL)
_DOMAIN_AND_PORT = re.compile(r"(?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?")
# Matches a host name, or an IPv6 address with an optional zone.
_NAME = re.compile(r"[\w.-]+|[\da-f:.]+(?:%\w+)?", re.ASCII)
# Captures the host of `user@host:path`. A single letter is a Windows drive, and does not match.
_SCP = re.compile(r"(?:[^/]*@)?(\[[^\]/]+\]|[^/:@\s]{2,}|\0):", re.DOTALL)


def is_url(text: str) -> bool:
    scheme = _SCHEME.match(text.lstrip())
    return scheme is not None and scheme[0].endswith(("/", "\\"))


def url_reach(text: str) -> Reach:
    """Return the hosts of a URL, or of `user@host:port/path` without a scheme."""
    return joined(_one_url(url) for url in expand_braces(text.strip()))


def urls_in(text: str) -> Reach:
    return joined(_one_url(url.rstrip(".,;)")) for url in _URL_IN_TEXT.findall(text))


def remote_reach(text: str) -> Reach:
    """Return the host of an operand of scp, rsync or git, which is a URL, `host:path` or a local path."""
    if is_url(text):
        return url_reach(text)
    remote = _SCP.match(text)
    return host_reach(remote[1]) if remote else LOCAL


def address_reach(text: str) -> Reach:
    """Return the hosts in a setting. Each may have a scheme, a user and a port, and a socket's path is local."""
    if is_url(text):
        return url_reach(text)
    if not text or text.startswith(("/", "./", "unix:")):
        return LOCAL
    hosts = text.rpartition("@")[2].split(",")
    return joined(host_reach(host) if host.count(":") > 1 and "[" not in host else _one_url(host) for host in hosts)


def proxy_reach(text: str) -> Reach:
    return as_proxy(address_reach(text))


def host_reach(text: str) -> Reach:
    if UNKNOWN in text:
        # The literal part of `$sub.evil.example` or `evil.example$path` is still enough to judge it by.
        literal_pieces = (piece.strip(".-") for piece in text.split(UNKNOWN))
        return joined([UNCLEAR, *(host_reach(piece) for piece in literal_pieces if re.search(r"\.[^\W\d]", piece))])
    host = canonical(unquote(text))
    if _NAME.fullmatch(host):
        return Reach((host,))
    # Some clients stop at the first character that no host has.
    pieces = (piece.strip(".") for piece in re.findall(r"[\w.-]+", host, re.ASCII))
    return Reach(tuple(piece for piece in pieces if "." in piece), unclear=True)


def _one_url(text: str) -> Reach:
    text = re.sub(r"[\t\r\n]", "", text)
    scheme = _SCHEME.match(text)
    if scheme and scheme[1] and (_LOCAL_SCHEMES.fullmatch(scheme[1]) or _BUCKET_SCHEMES.fullmatch(scheme[1])):
        return LOCAL
    rest = text[scheme.end() :] if scheme else text.lstrip("/")
    readings = [_authority(rest)]
    if "\\" in rest:
        readings.append(_authority(rest.replace("\\", "/")))
    if scheme and scheme[1]:
        # libpq and its like take a host from the query as well.
        readings += map(address_reach, re.findall(r"(?i)[?&;](?:host|hostaddr|server)=([^&;?]*)", rest)[:8])
    return joined(readings)


def _authority(rest: str) -> Reach:
    authority = re.split(r"[/?#]", rest, maxsplit=1)[0]
    if not authority:
        return LOCAL
    # Some clients end the user's name at the first `@`, and others at the last.
    reaches = [address_reach(part) for part in authority.split("@")[1:-1] if _DOMAIN_AND_PORT.fullmatch(part)]
    for address in authority.rpartition("@")[2].split(","):
        match = _HOST_AND_PORT.fullmatch(address)
        host, port = (match[1], match[2] or "") if match else (address, "")
        if not re.fullmatch(r"[\d\0]*", port) and "@" in rest[len(authority) :]:
            # Most likely a password with a slash in it, which some clients accept and others take for the path.
            after = re.split(r"[/?#:]", rest.rpartition("@")[2], maxsplit=1)[0]
            reaches += [host_reach(after), host_reach(host) if "." in host else UNCLEAR]
        else:
            reaches.append(host_reach(host))
    return joined(reaches)
