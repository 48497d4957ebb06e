"""Calls a running cell's services, for fod arm, disarm, reset and status."""

import json
import time
from collections.abc import Iterable, Iterator
from typing import Any

import rclpy
from std_srvs.srv import Trigger

from fod_ros.core.errors import InputError, choices
from fod_ros.nodes.listening import visiting_node

# Long enough for every cell on the machine to be found, so that the wrong one is never taken for the only one.
_SETTLE_SECONDS = 1.5
_PATIENCE_SECONDS = 5.0


def ask(service: str, namespace: str | None, subnet: bool) -> dict[str, Any]:
    """With several cells and no namespace, disarm goes to all of them, and the rest refuse."""
    with visiting_node(subnet) as node:
        cells: Iterable[str] = _find_cells(node, None if namespace is None else "/" + namespace.strip("/"))
        # A stop goes to each cell the moment it is found.
        if service != "disarm" and len(cells := sorted(cells)) > 1:
            raise InputError(f"Several cells are running. Choose one with --namespace: {', '.join(cells)}.")
        answers = [_call(node, cell, service) for cell in cells]
        return (
            answers[0] if len(answers) == 1 else {"success": all(each["success"] for each in answers), "cells": answers}
        )


def _find_cells(node: Any, wanted: str | None) -> Iterator[str]:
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
    client = node.create_client(Trigger, f"{cell.rstrip('/')}/{service}")
    response = None
    if client.wait_for_service(_PATIENCE_SECONDS):
        future = client.call_async(Trigger.Request())
        rclpy.spin_until_future_complete(node, future, timeout_sec=_PATIENCE_SECONDS)
        response = future.result()
    if response is None:
        return {"success": False, "namespace": cell, "problem": "The controller did not answer. Its state is unknown."}
    return {"success": response.success, "namespace": cell, **json.loads(response.message)}
