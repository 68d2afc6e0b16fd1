"""The front page of a published site."""

from collections.abc import Mapping
from html import escape

from morphoscope.contents import SECTIONS, Entry
from morphoscope.locations import ASSETS
from morphoscope.recording.document import icon
from morphoscope.stage.standalone import stylesheet

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src 'self' data:; style-src 'unsafe-inline'">
<link rel="icon" href="{icon}"><title>Morphoscope</title><style>{style}</style>
<main class="gallery"><h1><img src="{icon}" alt="">Morphoscope</h1>
<p>See and handle the multilinear and deformable models of vision and graphics. These pages are recordings, with a few
controls each. The other controls, and your own data, need {live}.</p>
{sections}</main>
"""
_CREDIT = "The photographs in these pictures come with scikit-image; each page gives its data's credit."


def picture_name(entry: Entry) -> str:
    return f"pictures/{entry.picture.name}"


def gallery(listed: Mapping[str, tuple[str, str]], pages: Mapping[str, str], live: str) -> bytes:
    """listed: by file, a title and a line. pages: by path, the file of its lesson, or no text if it has none."""
    cards = "".join(
        f"<li>{_heading(name, title)}<p>{escape(line)}</p>" for name, (title, line) in listed.items()
    )
    sections = [f"<ul>{cards}</ul>"]
    for section, entries in SECTIONS.items() if pages else ():
        cards = "".join(_card(entry, pages[entry.path]) for entry in entries)
        sections.append(f"<h2>{escape(section)}</h2><ul>{cards}</ul>")
    return _PAGE.format(
        icon=icon(),
        style=stylesheet() + (ASSETS / "recorded.css").read_text("utf-8"),
        live=f'<a href="{escape(live)}">the live app</a>' if live else "a running Morphoscope",
        sections="\n".join(sections) + f"<p><small>{_CREDIT}</small></p>" * bool(pages),
    ).encode()


def _heading(name: str, title: str) -> str:
    return f'<h3><a href="{name}">{escape(title)}</a></h3>'


def _card(entry: Entry, lesson: str) -> str:
    return (
        f'<li><img src="{picture_name(entry)}" alt="" loading="lazy">{_heading(f"{entry.path}.html", entry.title)}'
        f"<p>{escape(entry.sentence)}</p>" + f'<p><a href="{lesson}">How it works →</a></p>' * bool(lesson)
    )
