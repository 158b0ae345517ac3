"""Writes an ONNX graph as ordinary expressions: `graph.Add(x, 1.0)` adds a node."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

MICROSOFT = "com.microsoft"
OWN_OPERATORS = {
    "DynamicQuantizeMatMul",
    "MatMulIntegerToFloat",
    "MatMulNBits",
    "MultiHeadAttention",
}


class Graph:
    """A value is known by its name. Any other argument becomes a constant."""

    def __init__(self) -> None:
        versions = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
        empty = helper.make_graph([], "graph", [], [])
        self.model: onnx.ModelProto = helper.make_model(
            empty, opset_imports=versions, ir_version=10
        )
        self._names = map(str, itertools.count())

    def input(self, name: str, kind: Any, dimensions: int) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        shape = [None] * dimensions
        self.model.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, *values: str) -> None:
        self.model.graph.output.extend(map(helper.make_empty_tensor_value_info, values))

    def session(self) -> onnxruntime.InferenceSession:
        """Runs the graph on the thread that calls it."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        return onnxruntime.InferenceSession(self.model.SerializeToString(), options)

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def add(*arguments: Any, outputs: int = 1, **attributes: Any) -> Any:
            results = [next(self._names) for _ in range(outputs)]
            domain = MICROSOFT if operator in OWN_OPERATORS else None
            names = [self._name(argument) for argument in arguments]
            node = helper.make_node(operator, names, results, domain=domain, **attributes)
            self.model.graph.node.append(node)
            return results if outputs > 1 else results[0]

        return add

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        name = next(self._names)
        self.model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name
