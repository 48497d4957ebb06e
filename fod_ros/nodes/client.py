"""Calls a running cell's services, for fod arm, disarm, reset, status and approve."""

import json
import time
from collections.abc import Iterator
from typing import Any

import rclpy
from std_srvs.srv import Trigger

from fod_ros.core.errors import InputError, choices
from fod_ros.nodes.listening import visiting_node

# Long enough for every cell on the machine to be found, so that the wrong one is never taken for the only one.
_SETTLE_SECONDS = 1.5
_PATIENCE_SECONDS = 5.0
_SILENT = "The controller did not answer. Its state is unknown."


def ask(service: str, namespace: str | None, subnet: bool) -> dict[str, Any]:
    """With several cells and no namespace, disarm goes to all of them, and the rest refuse."""
    with visiting_node(subnet) as node:
        # A stop goes to each cell the moment it is found.
        cells = _find_cells(node, namespace) if service == "disarm" else [_only_cell(node, namespace, service)]
        answers = [_call(node, cell, service) for cell in cells]
        return (
            answers[0] if len(answers) == 1 else {"success": all(each["success"] for each in answers), "cells": answers}
        )


def pass_answer(code: int, approved: bool, operator: str, namespace: str | None, subnet: bool) -> dict[str, Any]:
    """To a line clearer's request."""
    from fod_ros.srv import Approve

    with visiting_node(subnet) as node:
        cell = _only_cell(node, namespace, "approve")
        request = Approve.Request(code=code, approved=approved, operator_name=operator)
        if (response := _response(node, Approve, f"{cell.rstrip('/')}/approve", request)) is None:
            return {"success": False, "namespace": cell, "problem": _SILENT}
        return {"success": response.success, "namespace": cell, "message": response.message}


def _only_cell(node: Any, namespace: str | None, service: str) -> str:
    """Of those that offer the service."""
    running = sorted(_find_cells(node, namespace))
    deadline = time.monotonic() + _SETTLE_SECONDS
    while not (cells := [each for each in running if _offers(node, f"{each.rstrip('/')}/{service}")]):
        if time.monotonic() > deadline:
            raise InputError(
                f"The cell under {', '.join(running)} has no '{service}'. Only a line clearer takes approvals."
            )
        time.sleep(0.02)
    if len(cells) > 1:
        raise InputError(f"Several cells are running. Choose one with --namespace: {', '.join(cells)}.")
    return cells[0]


def _offers(node: Any, service: str) -> bool:
    return any(name == service for name, _ in node.get_service_names_and_types())


def _find_cells(node: Any, namespace: str | None) -> Iterator[str]:
    wanted = None if namespace is None else "/" + namespace.strip("/")
    started, found = time.monotonic(), set[str]()
    while time.monotonic() - started < (_SETTLE_SECONDS if found and not wanted else _PATIENCE_SECONDS):
        time.sleep(0.02)
        services = {name for name, kinds in node.get_service_names_and_types() if "std_srvs/srv/Trigger" in kinds}
        prefixes = [name.removesuffix("/disarm") for name in services if name.endswith("/disarm")]
        cells = {prefix or "/" for prefix in prefixes if {f"{prefix}/reset", f"{prefix}/status"} <= services}
        if wanted and wanted in cells:
            yield wanted
            return
        yield from () if wanted else cells - found
        found |= cells
    if not found:
        raise InputError("No cell is running here. Start one with fod run, and check that ROS_DOMAIN_ID is the same.")
    if wanted:
        raise InputError(f"No cell runs under {wanted}. {choices(wanted, found)}")


def _call(node: Any, cell: str, service: str) -> dict[str, Any]:
    if (response := _response(node, Trigger, f"{cell.rstrip('/')}/{service}", Trigger.Request())) is None:
        return {"success": False, "namespace": cell, "problem": _SILENT}
    return {"success": response.success, "namespace": cell, **json.loads(response.message)}


def _response(node: Any, kind: Any, service: str, request: Any) -> Any:
    client = node.create_client(kind, service)
    if not client.wait_for_service(_PATIENCE_SECONDS):
        return None
    future = client.call_async(request)
    rclpy.spin_until_future_complete(node, future, timeout_sec=_PATIENCE_SECONDS)
    return future.result()
