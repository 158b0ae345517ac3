"""A scrape. A service that is away takes its own metrics with it, and no others."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import prometheus_client
from fastapi import APIRouter, Request, Response
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from lastword.gateway.access import Backend, Scraper
from lastword.gateway.metrics import readings
from lastword.gateway.metrics.catalogue import BOUNDS_S, Metric
from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable

READERS = {
    Service.DATABASE: readings.from_database,
    Service.KAFKA: readings.from_kafka,
    Service.OBJECT_STORE: readings.from_store,
}
_BUCKETS = [*map(floatToGoString, BOUNDS_S), "+Inf"]

router = APIRouter(tags=["health"])


@router.get("/metrics", response_class=Response)
def metrics(request: Request, services: Backend, _: Scraper) -> Response:
    """Metrics in Prometheus's text format."""
    with ThreadPoolExecutor() as threads:  # So that two outages do not add up to a timeout.
        answers = {service: threads.submit(read, services) for service, read in READERS.items()}
    up = {s: not isinstance(answer.exception(), Unavailable) for s, answer in answers.items()}
    found: readings.Readings = {
        Metric.SERVICE_UP: up,
        Metric.STREAM_STALLED: bool(request.app.state.watch.stream.problem),
        Metric.OVERLOAD_REFUSALS_TOTAL: request.app.state.refusals,
    }
    for service in filter(up.get, answers):
        found |= answers[service].result()
    text = prometheus_client.generate_latest(_Scrape(found))
    return Response(text, media_type=prometheus_client.CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class _Scrape:
    found: readings.Readings

    def collect(self) -> Iterator[prometheus_client.Metric]:
        return (_family(metric, self.found[metric]) for metric in Metric if metric in self.found)


def _family(metric: Metric, reading: Any) -> prometheus_client.Metric:
    label = metric.label
    names = [label.name] if label else []
    series = [([str(v)], reading.get(v, 0)) for v in label.values] if label else [([], reading)]
    if metric.kind == "histogram":
        histogram = HistogramMetricFamily(metric.full_name, metric.help, labels=names)
        for values, times in series:
            counts = accumulate(times.in_bucket[index] for index in range(len(_BUCKETS)))
            histogram.add_metric(values, list(zip(_BUCKETS, counts, strict=True)), times.sum_s)
        return histogram
    kind = CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily
    family = kind(metric.full_name, metric.help, labels=names)
    for values, number in series:
        family.add_metric(values, number)
    return family
