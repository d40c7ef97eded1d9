"""What every report and picture shares: escaping, the styles in `base.css`, and `charts`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def render(template: Path, filters: Mapping[str, Callable[..., str]], **values: Any) -> str:
    """The template can use `base.css`, `charts.jinja`, and the files beside it."""
    from importlib.metadata import version  # both are slow to import, and most commands draw nothing

    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= filters
    return environment.get_template(template.name).render(version=version("refinterp"), **values)
