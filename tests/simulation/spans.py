"""Arithmetic on lists of (start_ms, end_ms)."""


def within(spans, start_ms, end_ms):
    clipped = ((max(start, start_ms), min(end, end_ms)) for start, end in spans)
    return [(start, end) for start, end in clipped if start < end]


def joined(spans):
    result = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result


def without(spans, others):
    result = joined(spans)
    for start, end in joined(others):
        result = within(result, 0, start) + within(result, end, float("inf"))
    return result
