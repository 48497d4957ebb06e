"""fod approve."""

import getpass
from base64 import b64decode
from pathlib import Path
from typing import Annotated

import typer

from fod_ros.cli.operating import Namespace, Subnet
from fod_ros.cli.output import AsJson, run_folder, show
from fod_ros.core.errors import InputError


def approve(
    code: Annotated[
        int | None, typer.Argument(min=0, max=999_999, help="The request's code. Without it, the request is shown.")
    ] = None,
    refuse: Annotated[bool, typer.Option("--refuse", help="Refuse the cut, so that the object is left.")] = False,
    operator: Annotated[str | None, typer.Option(help="Your name, for the journal. Default: your login.")] = None,
    photo: Annotated[Path | None, typer.Option(help="Where the request's photo goes. Default: under runs/.")] = None,
    namespace: Namespace = None,
    subnet: Subnet = False,
    as_json: AsJson = False,
) -> None:
    """Show what a line clearer asks to cut; then, with that request's code, approve or refuse it."""
    from fod_ros.core.files import write_atomically
    from fod_ros.nodes.client import ask, pass_answer

    if code is None and refuse:
        raise InputError("--refuse needs the request's code. Run fod approve to see it.")
    if code is not None:
        answer = pass_answer(code, not refuse, _login() if operator is None else operator, namespace, subnet)
    elif request := (answer := ask("pending", namespace, subnet)).get("request"):
        path = photo or run_folder("request") / f"{request['code']}.jpg"
        write_atomically(path, b64decode(request["photo"]))
        request["photo"] = path
        answer["next"] = f"Look at the photo. Then: fod approve {request['code']} [--refuse]"
    show(answer, as_json)
    raise typer.Exit(0 if answer["success"] else 1)


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise InputError("Your login has no name. Give yours with --operator.") from None


def add_commands(app: typer.Typer, calibrate: typer.Typer) -> None:
    app.command()(approve)
