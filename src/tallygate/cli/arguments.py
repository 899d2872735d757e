"""Arguments and output that several commands share."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Collection, Iterable
from pathlib import Path

from tallygate.core.documents import canonical
from tallygate.core.errors import UsageError
from tallygate.core.facts import FactReport
from tallygate.core.output import print_json, shown_document
from tallygate.core.producer import Option, Options, Producer
from tallygate.flow import registry
from tallygate.report.terminal import Row, facts_rows, plain, show


def add_repo(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", type=Path, default=Path(), metavar="DIR", help="default: here")


def add_range(parser: ArgumentParser) -> None:
    add_repo(parser)
    parser.add_argument(
        "--base", metavar="REV", help="what the change is for (default: origin/main, origin/HEAD)"
    )
    parser.add_argument("--head", metavar="REV", help="where it ends (default: HEAD)")


def add_option(parser: ArgumentParser, option: Option) -> None:
    flag = f"--{option.name.replace('_', '-')}"
    if option.name.startswith("no_"):
        parser.add_argument(flag, action="store_true", default=None, help=option.help)
    elif option.kind == "switch":
        default = " (default: on)" if option.default else ""
        parser.add_argument(flag, action=BooleanOptionalAction, help=option.help + default)
    else:
        parser.add_argument(flag, metavar=option.kind.upper(), help=option.help)


def add_flow(parser: ArgumentParser, without: Collection[str] = ()) -> None:
    """The choice of gates and policy, and every producer's options."""
    parser.add_argument(
        "--gate",
        action="append",
        default=[],
        metavar="NAME",
        help=f"run only this gate; repeatable ({', '.join(registry.gates())})",
    )
    parser.add_argument(
        "--policy", type=Path, metavar="FILE", help="instead of tallygate.toml at the base"
    )
    parser.add_argument(
        "--extension",
        action="append",
        default=[],
        metavar="NAME",
        help="load an installed extension, beside those of the policy; repeatable",
    )
    for option in registry.options().values():
        if option.name not in without:
            add_option(parser, option)


def add_workflow(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--cache", type=Path, metavar="DIR", help="default: $TALLYGATE_CACHE, or the user's cache")
    add("--key", type=Path, metavar="FILE", help="ed25519 key (default: $TALLYGATE_KEY, your own)")
    add("--cores", type=int, metavar="N", help="default: all")


def options_of(arguments: Namespace) -> Options:
    return {name: getattr(arguments, name, None) for name in registry.options()}


def add_output_file(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE", help="write here instead of stdout")
    parser.add_argument("--lang", choices=("en", "zh"), help="accepted; output is in English")


def emit(
    arguments: Namespace, document: object, rows: Iterable[Row], out: Path | None = None
) -> None:
    """The document with `--json`, otherwise the rows."""
    if out:
        data = canonical(shown_document(document)) if arguments.json else plain(rows).encode()
        try:
            out.write_bytes(data)
        except OSError as error:
            raise UsageError(
                f"cannot write {out}: {error.strerror}", "Name another file with --out."
            ) from error
    elif arguments.json:
        print_json(document)
    else:
        show(rows)


def emit_facts(arguments: Namespace, producer: Producer, report: FactReport) -> None:
    document = report.to_json(producer.name, producer.purpose)
    # Rows clip their texts, so secrets are blanked first. `emit` blanks a document itself.
    rows = () if arguments.json else facts_rows(shown_document(document))
    emit(arguments, document, rows, arguments.out)
