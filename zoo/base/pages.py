"""Fills the templates of self-contained pages. Users' text is escaped."""

import base64
from functools import partial
from typing import Any

from .figures import render


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def render_page(template: str, **content: Any) -> bytes:
    import jinja2

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("zoo"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters |= {"render": render, "svg_url": partial(data_url, "image/svg+xml")}
    return pages.get_template(template).render(content).encode()
