"""Writers of the official result formats."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence

from mmsuperevents.structures import Segments

from .atomic import atomic_write
from .reading import PathLike


def _rows(segments: Segments) -> Iterator[tuple[list[float], int, float]]:
    if segments.scores is None:
        raise ValueError('detections need scores')
    columns = segments.bounds, segments.labels, segments.scores
    return zip(*(column.tolist() for column in columns))


def write_activitynet(
    path: PathLike, detections: Mapping[str, Segments], classes: Sequence[str]
) -> None:
    """Write ActivityNet's result JSON, a video a line. Numbers keep every digit."""
    with atomic_write(path) as file:
        file.write('{"version": "VERSION 1.3", "external_data": {}, "results": {')
        for count, (id, segments) in enumerate(detections.items()):
            items = [
                {'label': classes[label], 'score': score, 'segment': bounds}
                for bounds, label, score in _rows(segments)
            ]
            comma = ',' if count else ''
            file.write(
                f'{comma}\n{json.dumps(id)}: {json.dumps(items, allow_nan=False)}'
            )
        file.write('\n}}\n')
