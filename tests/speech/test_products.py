import numpy as np
import pytest

from lastword.processors.speech.cpu.products import by_block, by_row, turned, whole
from lastword.processors.speech.graph import Graph


@pytest.mark.parametrize("product", [whole, by_row, turned, by_block])
@pytest.mark.parametrize("rows", [1, 50])
@pytest.mark.parametrize("signs", [(1, 1, 1, 1), (1, -1, 1, -1), (1, -1, -1, 1), (1, 0, 1, 0)])
def test_the_largest_values_overflow_on_no_cpu(product, rows, signs):
    weight = np.tile(np.float32(signs), (32, 64))
    graph = Graph()
    name = graph.input("x", np.float32, 3)
    graph.output(product(graph, name, weight, np.zeros(32, np.float32)))
    x = np.ones((1, rows, 256), np.float32)
    (found,) = graph.session().run(None, {name: x})
    assert found == pytest.approx(x @ weight.T, abs=3)
