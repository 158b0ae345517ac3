from prometheus_client.parser import text_string_to_metric_families


def scrape(api):
    """Each sample, under its name without `lastword_` and then its labels' values."""
    text = api.get("/metrics").raise_for_status().text
    return {
        " ".join([sample.name.removeprefix("lastword_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
