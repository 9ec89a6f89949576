"""Declares the dataclasses whose fields never change.

`dataclass(frozen=True)` compiles six methods for each class, which was a sixth of the engine's start, and makes each
instance slowly. Here only `__init__` is compiled, and it is the type checker that refuses an assignment to a field.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:  # Python 3.10 lacks this mark, which means nothing at run time.

    def dataclass_transform(**_):
        return lambda function: function


Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(*, eq: bool = True, repr: bool = True, slots: bool = False) -> Callable[[Class], Class]:
    """The options mean what they do for `dataclass`."""

    def declare(plain: Any) -> Any:
        plain.__doc__ = plain.__doc__ or plain.__name__  # `dataclass` is slow to make one up
        cls = dataclass(plain, eq=False, repr=False, slots=slots)
        if eq:
            compared = attrgetter(*(each.name for each in fields(cls) if each.compare))
            cls.__eq__ = lambda self, other: type(other) is type(self) and compared(self) == compared(other)
            cls.__hash__ = lambda self: hash(compared(self))
        if repr and "__repr__" not in vars(cls):
            cls.__repr__ = _shown
        return cls

    return declare


def _shown(instance: Any) -> str:
    shown = (f"{each.name}={getattr(instance, each.name)!r}" for each in fields(instance) if each.repr)
    return f"{type(instance).__qualname__}({', '.join(shown)})"
