"""The registered metrics agree with `evaluate` on the files that they write."""

import numpy as np
import pytest
from dataset_files import write_database

import mmsuperevents.register  # noqa: F401
from mmsuperevents.apis.evaluate import evaluate
from mmsuperevents.evaluation import base
from mmsuperevents.io.annotations import read_annotations
from mmsuperevents.structures import Segments, TimeGrid, VideoPrediction


@pytest.fixture
def truth(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        (id, label, *np.sort(rng.uniform(0, 24, 2)).round(1).tolist())
        for id in ('z', 'a', 'm')
        for label in ('cut', 'mix', 'cut', 'Ambiguous')
    ]
    return write_database(tmp_path / 'truth.json', rows, 20)


@pytest.fixture
def samples(truth):
    rng, samples = np.random.default_rng(1), []
    for index, video in enumerate(read_annotations(truth, clip=False).videos):
        # Few levels, so that ties cross videos.
        scores = rng.integers(4, size=(40, 2)).astype('f4') / 4
        found = Segments(
            np.sort(rng.uniform(0, 20, (30, 2))),
            rng.integers(2, size=30),
            rng.integers(4, size=30),
        )
        prediction = VideoPrediction(video.id, TimeGrid.from_rate(2, 40), scores, found)
        samples.append(dict(annotation=video, prediction=prediction, index=index))
    return samples


def run(samples, **config):
    from mmaction.registry import METRICS

    metric = METRICS.build(config)
    metric.dataset_meta = dict(classes=('cut', 'mix'))
    metric.process(None, samples)
    values = metric.evaluate(len(samples))
    assert metric.results == []
    return values


@pytest.mark.parametrize('protocol', ['activitynet', 'thumos14'])
def test_segment_map(truth, samples, protocol):
    path = truth.with_name('found')
    assert run(samples, type='OfficialResultWriter', format=protocol, path=path) == {}
    report = evaluate(protocol, truth, path, [0.3, 0.5]).report
    assert 0 < report.mean_ap < 1
    assert run(
        samples, type='SegmentMAPMetric', protocol=protocol, tious=[0.3, 0.5]
    ) == {
        'segment_mAP': report.mean_ap,
        'segment_mAP@0.3': report.per_tiou['0.3'],
        'segment_mAP@0.5': report.per_tiou['0.5'],
    }


def test_charades_map(truth, samples):
    path = truth.with_name('found')
    run(samples, type='OfficialResultWriter', format='charades', path=path)
    expected = evaluate('charades', truth, path).report.mean_ap
    assert run(samples[::-1], type='CharadesMAPMetric') == {'charades_mAP': expected}


@pytest.mark.parametrize('interval', [None, 2])
def test_frame_map(truth, samples, interval):
    for sample in samples:
        np.save(truth.with_name(sample['prediction'].id), sample['prediction'].scores)
    expected = evaluate('frame', truth, truth.parent, interval=interval).report.mean_ap
    values = run(samples, type='FrameMAPMetric', interval=interval, prefix='val')
    assert values == {'val/frame_mAP': expected}


@pytest.mark.parametrize(
    'type', ['FrameMAPMetric', 'SegmentMAPMetric', 'CharadesMAPMetric']
)
def test_unequal_and_padded_shares_score_the_same(samples, monkeypatch, type):
    expected = run(samples, type=type)
    monkeypatch.setattr(base, 'gather_object', lambda r: [[], r[1:], r[:2]])
    assert run(samples, type=type) == expected
