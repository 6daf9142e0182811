"""Every command and flag. Parsing imports none of the commands' modules."""

import argparse
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from covidnet_gui import __version__

COMMANDS = ("analyze", "batch", "calibrate", "evaluate", "export", "serve", "train", "self-test")
LANGUAGES = ("en", "fr", "es", "pt")
SPLITS = ("train", "val", "test", "external")


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    common = _build_common_parser()
    defaults = argparse.Namespace(
        models=None, profile=None, language=None, platform=None, command="window"
    )
    options, remaining = common.parse_known_args(arguments, defaults)
    parser = argparse.ArgumentParser(
        "covidnet",
        usage="covidnet [FILE ...]\n       covidnet COMMAND ...",
        description="A chest X-ray and cough aid. With no command, it opens the window.",
        epilog=f"commands: {', '.join(COMMANDS)}",
        parents=[common],
        suggest_on_error=True,
    )
    parser.add_argument("--version", action="version", version=f"COVIDNet {__version__}")
    if remaining and _is_command(remaining[0]):
        _add_commands(parser, common)
    else:
        parser.add_argument("files", nargs="*", type=Path)
    return parser.parse_args(remaining, options)


def _is_command(argument: str) -> bool:
    """A bare word that names no file is a mistyped command, and must not open a window."""
    is_word = argument.replace("-", "").isalpha() and not Path(argument).exists()
    return is_word or argument in COMMANDS


def _build_common_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "covidnet", add_help=False, allow_abbrev=False, argument_default=argparse.SUPPRESS
    )
    parser.add_argument("--models", type=Path, metavar="DIRECTORY", help="use what `train` wrote")
    parser.add_argument(
        "--profile", type=Path, metavar="PROFILE.json", help="use what `calibrate` wrote"
    )
    parser.add_argument("--language", choices=LANGUAGES, help="the language of all messages")
    parser.add_argument("-platform", metavar="NAME", help="Qt's platform, such as offscreen")
    return parser


def _add_commands(parser: argparse.ArgumentParser, common: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="covidnet")

    def add_command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, parents=[common])

    _add_analyze_arguments(add_command("analyze", "read one film, one cough, or both"))
    _add_batch_arguments(add_command("batch", "read many files and directories into a table"))
    _add_calibrate_arguments(add_command("calibrate", "set thresholds from your labelled films"))
    _add_evaluate_arguments(add_command("evaluate", "measure the models on labelled data"))
    _add_export_arguments(add_command("export", "write the stored visits to a table"))
    _add_serve_arguments(add_command("serve", "receive films and send results over DICOM"))
    _add_train_arguments(add_command("train", "fit models; needs the train extra"))
    add_command("self-test", "check the models, every decoder and the report")


def _add_analyze_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--xray", type=Path, metavar="FILE")
    parser.add_argument("--cough", type=Path, metavar="FILE")
    parser.add_argument("--age", type=float, metavar="YEARS", help="0.25 is three months")
    parser.add_argument("--spo2", type=float, metavar="PERCENT")
    parser.add_argument("--respiratory-rate", type=int, metavar="PER_MINUTE")
    parser.add_argument("--temperature", type=float, metavar="CELSIUS")
    parser.add_argument("--sex", metavar="SEX", help="female, male or other")
    parser.add_argument("--danger-sign", action="append", default=[], metavar="NAME")
    parser.add_argument("--symptom", action="append", default=[], metavar="NAME")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", type=Path, metavar="OUT.pdf", help="write a PDF")
    parser.add_argument("--overwrite", action="store_true", help="let the report replace a file")
    parser.add_argument(
        "--dicom-out", type=Path, metavar="DIRECTORY", help="write the result as DICOM objects"
    )


def _add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--out", type=Path, required=True, metavar="RESULTS.csv|RESULTS.jsonl")
    parser.add_argument(
        "--pair", action="store_true", help="join a film and a cough with one directory and name"
    )


def _add_labeled_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a directory, .csv or .xlsx")
    parser.add_argument(
        "--split",
        action="append",
        choices=SPLITS,
        help="only this split; by default, all but train and val",
    )
    parser.add_argument("--source", action="append", help="only this source")


def _add_calibrate_arguments(parser: argparse.ArgumentParser) -> None:
    _add_labeled_data_arguments(parser)
    parser.add_argument(
        "--sensitivity", type=float, default=0.9, help="of abnormal films not called normal"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="PROFILE.json")
    parser.add_argument("--overwrite", action="store_true", help="let the profile replace a file")


def _add_evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    _add_labeled_data_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIRECTORY")


def _add_export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="CASES.csv|CASES.jsonl")
    parser.add_argument("--from", dest="start_date", type=parse_date, metavar="YYYY-MM-DD")
    parser.add_argument("--to", dest="end_date", type=parse_date, metavar="YYYY-MM-DD")
    parser.add_argument("--summary", action="store_true", help="counts only, with no patient data")


def _add_serve_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="N")
    parser.add_argument("--bind", metavar="ADDRESS", help="loopback by default")
    parser.add_argument("--ae-title", metavar="TITLE")
    parser.add_argument(
        "--allow", action="append", metavar="TITLE[@ADDRESS]", help="accept films from this caller"
    )
    parser.add_argument("--send-to", metavar="TITLE@HOST:PORT", help="the archive for results")
    parser.add_argument("--watch", type=Path, metavar="DIRECTORY", help="import its new files")
    parser.add_argument("--tls-certificate", type=Path, metavar="FILE.pem")
    parser.add_argument("--tls-key", type=Path, metavar="FILE.pem")
    parser.add_argument("--tls-ca", type=Path, metavar="FILE.pem", help="signs the peers")


def _add_train_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("preset", nargs="?", metavar="PRESET")
    parser.add_argument("--list", action="store_true", help="name the presets")
    parser.add_argument("--data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, metavar="DIRECTORY")
    parser.add_argument("--work", type=Path, metavar="DIRECTORY", help="caches and checkpoints")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the length of training")
    parser.add_argument("--with-external", action="store_true", help="fit on `external` too")
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="for `cough-cnn14`")


def parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2027-01-31") from None
