"""Compiling a model for nutpie, once for each graph within a process."""

import hashlib
import warnings
from collections import OrderedDict
from typing import Any

import nutpie
import pymc as pm
from pytensor.compile import SharedVariable
from pytensor.graph import Constant, FunctionGraph

MOST_KEPT = 8
_KEPT: OrderedDict[str, Any] = OrderedDict()


def compile_model(model: pm.Model, reuse: bool) -> Any:
    """With `reuse`, a graph that differs from an earlier one only in run-time data is not compiled.

    That is for the package's own graphs, whose operations are fully described by their names.
    """
    key, data = _describe(model) if reuse else ("", {})
    if key in _KEPT:
        _KEPT.move_to_end(key)
        return _KEPT[key].with_data(**data)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Cannot cache compiled function")
        compiled = nutpie.compile_pymc_model(model)
    if reuse:
        _KEPT[key] = compiled
        while len(_KEPT) > MOST_KEPT:
            _KEPT.popitem(last=False)
    return compiled


def _describe(model: pm.Model) -> tuple[str, dict[str, Any]]:
    """A digest of the graph and its labels, and its run-time data by name."""
    outputs = [*model.free_RVs, *model.potentials, *model.deterministics]
    digest, data, places = hashlib.sha256(), {}, dict[Any, int]()
    for node in FunctionGraph(outputs=outputs, clone=False).toposort():
        for value in node.inputs:
            if isinstance(value, SharedVariable) and value.name:
                data[value.name] = value.get_value(borrow=True)
            if isinstance(value, Constant):
                digest.update(
                    value.data.tobytes()
                    if hasattr(value.data, "tobytes")
                    else repr(value.data).encode()
                )
            else:
                digest.update(f"{places.setdefault(value, len(places))} {value.name}".encode())
            digest.update(str(value.type).encode())
        digest.update(
            f"{node.op} {[places.setdefault(v, len(places)) for v in node.outputs]}".encode()
        )
    labels = {dim: values for dim, values in model.coords.items() if dim != "id"}
    digest.update(repr(([v.name for v in outputs], model.named_vars_to_dims, labels)).encode())
    return digest.hexdigest(), data
