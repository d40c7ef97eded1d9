"""The type of `--time`."""

import re
from typing import Any

import click

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "": 1}
_NUMBER = r"\d{1,9}(?:\.\d+)?"


class Duration(click.ParamType[float]):
    """`8h`, `1h30m`, `90s`, or a plain number of seconds."""

    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).lower().replace(" ", "").replace("min", "m")
        parts = re.findall(f"({_NUMBER})([dhms]?)", text)
        seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
        if not re.fullmatch(f"(?:{_NUMBER}[dhms])+|{_NUMBER}", text) or seconds <= 0:
            self.fail(f"{value!r} is not a duration such as 8h, 1h30m or 90s", param, ctx)
        return seconds
