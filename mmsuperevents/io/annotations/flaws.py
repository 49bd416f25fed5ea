"""The rules for segments that do not fit their video, and the count of repairs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mmsuperevents.errors import InputError
from mmsuperevents.structures import AnnotationSet, Segments

REVERSED = 'reversed segments dropped'
EMPTY = 'segments of no length dropped'
JOINED = 'intervals joined to the one before'
UNLISTED = 'segments of classes outside the label map dropped'
RECASED = 'labels merged with a spelling in another letter case'
OUTSIDE = 'segments outside their video, dropped for training'
OVERHANGING = 'segments that overhang their video, clipped for training'
EARLY = (
    'all labels lie in the first half of their video, so the rate may be too low or the '
    'times not seconds; videos'
)


def describe_flaws(annotations: AnnotationSet) -> str:
    """One line that counts every repair."""
    return f'{annotations.source}: {flaw_counts(annotations.flaws) or "no flaws"}'


def flaw_counts(flaws: Mapping[str, int]) -> str:
    return '; '.join(f'{flaw}: {count:,}' for flaw, count in flaws.items() if count)


def count_listed(annotations: AnnotationSet) -> int:
    """How many segments the source lists, given annotations that were not clipped."""
    gone = REVERSED, EMPTY, JOINED, UNLISTED
    dropped = sum(n for flaw, n in annotations.flaws.items() if flaw.startswith(gone))
    return dropped + sum(len(video.segments) for video in annotations.videos)


def fit_to_videos(annotations: AnnotationSet, clip: bool = True) -> AnnotationSet:
    """Count the segments that leave their video and, with `clip`, cut them to it."""
    videos = list(annotations.videos)
    limits = np.array([v.span or (0, v.duration or np.inf) for v in videos], float)
    counts = [len(v.segments.labels) for v in videos]
    owners = np.repeat(np.arange(len(videos)), counts)
    segments = Segments.cat([v.segments for v in videos])
    limits = limits.reshape(-1, 2)[owners]
    bounds = segments.bounds.clip(limits[:, :1], limits[:, 1:])
    kept = bounds[:, 1] > bounds[:, 0]
    changed = (bounds != segments.bounds).any(1)
    flaws = Counter(annotations.flaws)
    # Segments that were left as written are counted again here, so never add.
    flaws |= {OVERHANGING: int((changed & kept).sum()), OUTSIDE: int((~kept).sum())}
    if clip:
        bounds, labels = bounds[kept], segments.labels[kept]
        offsets = np.searchsorted(owners[kept], np.arange(len(videos) + 1)).tolist()
        for i in np.unique(owners[changed]).tolist():
            part = slice(offsets[i], offsets[i + 1])
            videos[i] = replace(
                videos[i], segments=Segments(bounds[part], labels[part])
            )
    return replace(annotations, videos=videos, flaws=flaws)


def with_durations(
    annotations: AnnotationSet, durations: Mapping[str, float], clip: bool = True
) -> AnnotationSet:
    """Give the videos that state no duration that of their features.

    A few segments past the end are flaws. Where over a quarter of these videos are
    labelled well past it, the rate or the unit of time is wrong, which is an error.
    Labels that all end early may be right, so they are only pointed out.
    """
    videos, late, filled, furthest = [], [], 0, 0.0
    for video in annotations.videos:
        if video.duration is None and video.span is None and video.id in durations:
            duration = durations[video.id]
            video = replace(video, duration=duration)
            last = video.segments.bounds.max(initial=0)
            filled += last > 0
            furthest = max(furthest, last / duration)
            if last > 1.1 * duration + 2:
                late.append((video.id, last, duration))
        videos.append(video)
    if 4 * len(late) > filled:
        name, last, duration = late[0]
        raise InputError(
            f'{annotations.source}: {len(late)} of {filled} videos are labelled well '
            f'past the end of their features. {name!r} has a label until {last:g} s, '
            f'but its features last {duration:g} s. Check the rate of the features, '
            'and that the times are seconds.'
        )
    flaws = Counter(annotations.flaws)
    if filled >= 5 and furthest < 0.51:
        flaws[EARLY] = int(filled)
    return fit_to_videos(replace(annotations, videos=videos, flaws=flaws), clip)
