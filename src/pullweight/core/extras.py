"""The optional parts of an installation."""

from importlib.util import find_spec

from pullweight.core.errors import UsageError

_MODULES = {"web": ("altair", "fastapi", "jinja2", "uvicorn", "vl_convert"), "cluster": ("distributed",)}


def require(extra: str) -> None:
    """Say how to install an extra, unless it is there."""
    if not all(map(find_spec, _MODULES[extra])):
        raise UsageError(f'This needs the `{extra}` extra. In a clone of pullweight, run: pip install ".[{extra}]"')
