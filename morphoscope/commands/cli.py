"""The `morphoscope` command."""

import argparse
import re
import sys

from engine.data.catalogue import install, install_from, installed_folder
from engine.errors import InputError
from engine.formats.public_sets.registry import CATALOGUE
from engine.progress import listening


def main() -> None:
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
    commands = parser.add_subparsers(dest="command", title="other commands")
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
    arguments = parser.parse_args()
    try:
        with listening(_print_progress):
            if arguments.command == "install":
                _install(arguments.name, arguments.copy)
            elif arguments.command == "prepare":
                _prepare(arguments.sets)
            elif arguments.command == "scenes":
                _scenes(arguments.delete)
            elif arguments.command == "compress":
                from morphoscope.commands.compress import (
                    compress,  # here, so that the other commands start at once
                )

                print(compress(arguments.source, arguments.target, arguments.ranks))
            else:
                from morphoscope.server.launch import serve

                serve(
                    arguments.host,
                    arguments.port,
                    public_names=arguments.public_name,
                    base_path=arguments.base_path,
                    open_browser=not arguments.no_browser,
                )
    except InputError as error:
        sys.exit(f"morphoscope: {error}")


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


def _print_progress(task: str, fraction: float) -> None:
    if sys.stderr.isatty():
        print(f"\r{task}: {fraction:.0%}\033[K", end="\n" if fraction == 1 else "", file=sys.stderr)


def _install(name: str, copy: str | None) -> None:
    entry = CATALOGUE[name]
    print(f"{entry.title}, {entry.size / 1e6:.0f} MB\nCredit: {entry.credit}\nTerms: {entry.terms}")
    if copy:
        install_from(name, copy)
    else:
        install(name)
    print(f"Installed in {installed_folder(name)}")


def _prepare(names: list[str]) -> None:
    from morphoscope.commands.prepare import prepare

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


def _scenes(unwanted: str | None) -> None:
    from morphoscope.sharing import store

    if unwanted:
        if not store.find(unwanted):
            raise InputError(f"No scene with the id {unwanted} is stored in {store.scenes_folder()}.")
        store.delete(unwanted)
    print(f"Stored in {store.scenes_folder()}:")
    for entry in store.entries():
        print(f"{entry.id}  {entry.size / 1e6:6.1f} MB  until {entry.date}")
