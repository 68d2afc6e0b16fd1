"""The `morphoscope` command. Each part imports what it needs when it runs, so that the others start at once."""

import argparse
import re
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from engine.data.catalogue import install, install_from, installed_folder
from engine.errors import InputError
from engine.formats.public_sets.registry import CATALOGUE
from engine.progress import listening


def main() -> None:
    arguments = _parser().parse_args()
    try:
        with listening(_print_progress):
            arguments.run(arguments)
    except InputError as error:
        sys.exit(f"morphoscope: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="morphoscope", description="Open Morphoscope in the browser.")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free one from 8501")
    parser.add_argument("--host", metavar="H", default="127.0.0.1", help="default: this machine only")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--public-name",
        action="append",
        default=[],
        type=_host_name,
        metavar="NAME",
        help="the name that visitors type, such as lab.example.org; needed behind a proxy; may be repeated",
    )
    parser.add_argument(
        "--base-path", type=_base_path, metavar="PATH", help="serve under it, such as /morphoscope"
    )
    commands = parser.add_subparsers(title="other commands")
    installing = commands.add_parser("install", help="install a public data set")
    installing.add_argument("name", choices=CATALOGUE)
    installing.add_argument("--from", dest="copy", metavar="PATH", help="a folder or zip to take it from")
    preparing = commands.add_parser("prepare", help="compile and build everything, so that no page waits")
    preparing.add_argument(
        "sets", nargs="*", metavar="SET", help=f"to download first: {', '.join(CATALOGUE)} or all"
    )
    compressing = commands.add_parser("compress", help="turn a BTF into a TensorTexture, without a browser")
    compressing.add_argument(
        "source", metavar="IN", help="a Bonn set or .lp capture (zip or folder), or a model"
    )
    compressing.add_argument("target", metavar="OUT", help="the model to write, such as wool.npz")
    compressing.add_argument(
        "--ranks", type=int, nargs=2, metavar=("V", "L"), help="the view and light ranks"
    )
    stored = commands.add_parser("scenes", help="list the scenes that visitors have stored here")
    stored.add_argument("--delete", metavar="ID", help="delete this one")
    batching = commands.add_parser("batch", help="apply a view's settings to each file of a folder")
    batching.add_argument("view", metavar="VIEW", help="a link, in quotes, or a scene file")
    batching.add_argument(
        "inputs", metavar="INPUTS", type=Path, help="each file or folder in it is one input"
    )
    batching.add_argument(
        "out", metavar="OUT", type=Path, help="a new folder, for the exports and summary.csv"
    )
    batching.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="PATTERN",
        help="only such exports, as in '*.glb'; may be repeated",
    )
    batching.add_argument(
        "--same-start", action="store_true", help="use the view's clicks and drawings on every input"
    )
    publishing = commands.add_parser("publish", help="record tours and views as a site for any web host")
    publishing.add_argument(
        "out", metavar="OUT", type=Path, help="a new folder, or one that was published before"
    )
    for option, given, what in ("--tour", "NAME|FILE", "tour"), ("--view", "LINK|FILE", "view"):
        publishing.add_argument(
            option, action="append", default=[], metavar=given, help=f"only this {what}; may be repeated"
        )
    publishing.add_argument("--size", type=_megabytes, metavar="MB", help="for each view; default: 4")
    publishing.add_argument(
        "--live", default="", metavar="URL", help="a running Morphoscope, for the pages to link to"
    )
    for command, run in [
        (parser, _serve),
        (installing, _install_one),
        (preparing, _prepare),
        (compressing, _compress),
        (stored, _scenes),
        (batching, _batch),
        (publishing, _publish),
    ]:
        command.set_defaults(run=run)
    return parser


def _host_name(text: str) -> str:
    """A port is dropped, since any is accepted."""
    if name := re.fullmatch(r"([\w.*-]+|\[[\da-fA-F:]+\])(:\d+)?", text):
        return name[1].strip("[]")
    raise argparse.ArgumentTypeError(
        "give only the name, such as lab.example.org; a path goes in --base-path"
    )


def _base_path(text: str) -> str:
    if re.fullmatch(r"[\w./~-]*", text, re.ASCII):
        return text.strip("/")
    raise argparse.ArgumentTypeError("give only the path, such as /morphoscope")


def _megabytes(text: str) -> float:
    if re.fullmatch(r"\d*\.?\d+", text, re.ASCII) and 0.3 <= float(text) <= 100:
        return float(text)
    raise argparse.ArgumentTypeError("give a number from 0.3 to 100")


def _print_progress(task: str, fraction: float) -> None:
    if sys.stderr.isatty():
        print(f"\r{task}: {fraction:.0%}\033[K", end="\n" if fraction == 1 else "", file=sys.stderr)


def _install_one(arguments: Namespace) -> None:
    _install(arguments.name, arguments.copy)


def _install(name: str, copy: str | None) -> None:
    entry = CATALOGUE[name]
    print(f"{entry.title}, {entry.size / 1e6:.0f} MB\nCredit: {entry.credit}\nTerms: {entry.terms}")
    if copy:
        install_from(name, copy)
    else:
        install(name)
    print(f"Installed in {installed_folder(name)}")


def _prepare(arguments: Namespace) -> None:
    from morphoscope.commands.prepare import prepare

    names = arguments.sets
    if unknown := set(names) - {*CATALOGUE, "all"}:
        raise InputError(
            f"There is no set called {min(unknown)}. Choose among {', '.join(CATALOGUE)} and all."
        )
    failures = []
    for name in CATALOGUE if "all" in names else names:
        try:
            _install(name, None)
        except InputError as error:  # the pages are still worth preparing
            failures.append(str(error))
    print("Preparing the pages. The first time, this takes a few minutes.", flush=True)
    for line in prepare():
        print(line, flush=True)
    if failures:
        raise InputError("\n".join(["The pages are ready, but not every set is.", *failures]))
    print("Ready. No page needs the network now.")


def _publish(arguments: Namespace) -> None:
    from morphoscope.commands.publish import publish

    print("Recording. A view takes up to half a minute.", flush=True)
    size = publish(arguments.out, arguments.tour, arguments.view, size=arguments.size, live=arguments.live)
    serving = f"python -m http.server --bind 127.0.0.1 -d {shlex.quote(str(arguments.out))}"
    print(f"Wrote {size / 1e6:.1f} MB. To look at it: {serving}")


def _scenes(arguments: Namespace) -> None:
    from morphoscope.sharing import store

    if unwanted := arguments.delete:
        if not store.find(unwanted):
            raise InputError(f"No scene with the id {unwanted} is stored in {store.scenes_folder()}.")
        store.delete(unwanted)
    print(f"Stored in {store.scenes_folder()}:")
    for entry in store.entries():
        print(f"{entry.id}  {entry.size / 1e6:6.1f} MB  until {entry.date}")


def _serve(arguments: Namespace) -> None:
    from morphoscope.server.launch import serve

    serve(
        arguments.host,
        arguments.port,
        public_names=arguments.public_name,
        base_path=arguments.base_path,
        open_browser=not arguments.no_browser,
    )


def _compress(arguments: Namespace) -> None:
    from morphoscope.commands.compress import compress

    print(compress(arguments.source, arguments.target, arguments.ranks))


def _batch(arguments: Namespace) -> None:
    from morphoscope.commands.batch import SUMMARY, batch

    failures = 0
    outcomes = batch(
        arguments.view, arguments.inputs, arguments.out, only=arguments.only, same_start=arguments.same_start
    )
    for number, (outcome, count) in enumerate(outcomes, 1):
        failures += bool(outcome.failure)
        state = f"FAILED: {outcome.failure}" if outcome.failure else " ".join(["done", *outcome.notes])
        print(f"{number:{len(str(count))}} of {count}  {outcome.name}  {state}", flush=True)
    print(f"The summary is {arguments.out / SUMMARY}")
    if failures:
        raise InputError(f"{failures} of {count} failed.")
