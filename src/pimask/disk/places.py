"""Where pimask's files are, and reading the config files among them."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pimask.core.policy import Format, Level, Source

MASKING = "pi-data-masking/masking.config.json"
MAX_READ = 17 << 20  # the config reader refuses a file before this


@dataclass(frozen=True)
class Places:
    agent: Path
    cwd: Path
    explicit: Path | None = None  # pi-secret-mask's third config

    @classmethod
    def of(cls, env: Mapping[str, str], cwd: Path, agent: Path | None = None) -> Places:
        agent = agent or Path(env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()
        explicit = env.get("PI_SECRET_MASK_CONFIG")
        return cls(cwd / agent, cwd, cwd / Path(explicit).expanduser() if explicit else None)

    @property
    def state(self) -> Path:
        return self.agent / "pimask"

    @property
    def store(self) -> Path:
        return self.agent / "pi-secret-mask"

    @property
    def global_config(self) -> Path:
        return self.agent / MASKING

    @property
    def project_config(self) -> Path:
        return self.cwd / ".pi" / MASKING

    @cached_property
    def configs(self) -> tuple[tuple[Format, Level, Path], ...]:
        """Every config that has a fixed name, whether it exists or not."""
        explicit: list[tuple[Format, Level, Path]] = (
            [("secret-mask", "explicit", self.explicit)] if self.explicit else []
        )
        return (
            ("masking", "global", self.global_config),
            ("masking", "project", self.project_config),
            ("envguard", "global", self.agent / "extensions/envguard.json"),
            ("envguard", "project", self.cwd / ".pi/extensions/envguard.json"),
            ("secret-mask", "global", self.store / "config.json"),
            ("secret-mask", "project", self.cwd / ".pi/secret-mask.json"),
            *explicit,
        )

    @cached_property
    def own(self) -> tuple[Path, ...]:
        """What the model's tools may not touch."""
        folders = (self.state, self.store, self.global_config.parent, self.project_config.parent)
        return (*(path for _, _, path in self.configs), *folders, self.agent / "protecter*.json*")

    def sources(self, pi_trusts_project: bool) -> tuple[Source, ...]:
        found = (
            read_source(form, level, path)
            for form, level, path in (*self.configs, *self._protecter_configs())
            if pi_trusts_project or (form, level) != ("envguard", "project")
        )
        return tuple(source for source in found if source)

    def _protecter_configs(self) -> Iterator[tuple[Format, Level, Path]]:
        names = os.listdir(self.agent) if self.agent.is_dir() else []
        for name in sorted(filter(is_protecter_config, names)):
            yield "protecter", "global", self.agent / name


def is_protecter_config(name: str) -> bool:
    return name.startswith("protecter.") and name.endswith(".json")


def read_source(form: Format, level: Level, path: Path) -> Source | None:
    """A file that the user named, or a link to nothing, is a config that cannot be read. It is not an absent one."""
    try:
        # Without O_NONBLOCK, a named pipe in a cloned repository would hang the engine.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0))) as file:
            status = os.fstat(file.fileno())
            if stat.S_ISFIFO(status.st_mode):  # its size is 0, so it would pass for an empty config
                return Source(form, level, str(path), None, "ESPIPE")
            return Source(form, level, str(path), file.read(min(status.st_size, MAX_READ)))
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR) and level != "explicit" and not _behind_dead_link(str(path)):
            return None
        return Source(form, level, str(path), None, errno_name(error))


def _behind_dead_link(path: str) -> bool:
    """A folder of dotfiles is linked by the file or by its folder."""
    folder = os.path.dirname(path)
    return os.path.islink(path) or (os.path.islink(folder) and not os.path.exists(folder))


def errno_name(error: OSError) -> str:
    return errno.errorcode.get(error.errno or 0, "EIO")
