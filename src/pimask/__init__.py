"""Keeps secrets and personal data out of what a program sends to a model.

`Session`, `MaskingError` and `NOTE` are public. No module in this package is.
"""

TYPE_CHECKING = False  # type checkers know this name, and importing `typing` would slow every start
if TYPE_CHECKING:
    from pimask.api import NOTE, MaskingError, Session

__all__ = ["NOTE", "MaskingError", "Session"]
__version__ = "0.1.0"


if not TYPE_CHECKING:  # a type checker would otherwise accept any name from this package

    def __getattr__(name: str) -> object:
        """The engine is loaded only when one of the public names is used."""
        if name not in __all__:
            raise AttributeError(f"module 'pimask' has no attribute {name!r}")
        from pimask import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
