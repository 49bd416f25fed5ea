import json

import numpy as np
import pytest
from PIL import Image
from small_models import SUPER_EVENTS, make_model, marked_features, save_threshold_model

from mmsuperevents.cli.main import main
from mmsuperevents.paths import resource_path


@pytest.fixture
def run_test(tmp_path, monkeypatch):
    """Tests a published model on three videos that it labels without fault."""
    monkeypatch.chdir(tmp_path)
    rows = ['video,start,end,label']
    for id in 'abc':
        np.save(f'{id}.npy', marked_features())
        rows += [f'{id},2,6,red', f'{id},10,15,blue']
    (tmp_path / 'truth.csv').write_text('\n'.join(rows))
    save_threshold_model('model.pth', SUPER_EVENTS)
    dataset = dict(
        type='TemporalFeatureDataset',
        ann_file='truth.csv',
        classes=['red', 'blue'],
        features=dict(root='.', rate=2),
    )

    def run(*options, **settings):
        settings.update(
            _base_=[str(resource_path('configs', '_base_', 'default_runtime.py'))],
            model=make_model(head=SUPER_EVENTS)[1].model,
            test_dataloader=dict(batch_size=1, dataset=dataset),
            test_evaluator=[dict(type='SegmentMAPMetric')],
            test_cfg=dict(type='TestLoop'),
        )
        lines = [f'{name} = {value!r}\n' for name, value in settings.items()]
        (tmp_path / 'config.py').write_text(''.join(lines))
        assert main(['test', 'config.py', 'model.pth', '--work-dir=w', *options]) == 0
        assert json.loads((tmp_path / 'w/metrics.json').read_text())['segment_mAP'] == 1

    return run


def test_show_dir_gets_the_pictures_of_predict(run_test, tmp_path):
    run_test('--show-dir=shown', '--interval=2')
    names = {path.name for path in (tmp_path / 'shown').iterdir()}
    assert names == {'_filters.png', 'a.png', 'c.png'}
    main(['predict', 'model.pth', 'c.npy', '--annotations=truth.csv', '--out=c.png'])
    np.testing.assert_array_equal(Image.open('shown/c.png'), Image.open('c.png'))


def test_without_a_folder_the_backends_and_the_window_get_them(
    run_test, tmp_path, monkeypatch
):
    shown = []
    monkeypatch.setattr(
        'mmengine.visualization.Visualizer.show',
        lambda self, image, name, wait_time: shown.append((name, wait_time)),
    )
    visualizer = dict(type='Visualizer', vis_backends=[dict(type='LocalVisBackend')])
    run_test('--show', '--wait-time=5', '--interval=3', visualizer=visualizer)
    assert shown == [('a', 5)]
    assert [path.name for path in tmp_path.rglob('*.png')] == ['a_0.png']
