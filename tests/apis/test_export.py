import json

import numpy as np
import pytest
import torch
from small_models import make_model

from mmsuperevents.apis.model_file import save_model
from mmsuperevents.cli.main import main
from mmsuperevents.structures import TimeGrid

onnxruntime = pytest.importorskip('onnxruntime')


def context(name):
    return dict(type='PerFrameHead', context=dict(type=name))


CASES = {
    'super-events': (
        None,
        dict(type='TwoStreamHead', head=context('SuperEventContext')),
    ),
    'per-class': (None, context('PerClassSuperEventContext')),
    'relative': (None, context('RelativeSuperEventContext')),
    'max': (None, context('GlobalMaxContext')),
    'pyramid': (None, context('TemporalPyramidContext')),
    'lstm': (None, dict(type='LSTMHead', hidden_channels=5)),
}


@pytest.mark.parametrize('case', CASES)
def test_onnx_runtime_matches_pytorch_at_three_lengths(tmp_path, case):
    neck, head = CASES[case]
    localizer, card = make_model(8, head, neck)
    save_model(tmp_path / 'm.pth', localizer, card)
    assert main(['export', str(tmp_path / 'm.pth'), str(tmp_path / 'm.onnx')]) == 0
    session = onnxruntime.InferenceSession(tmp_path / 'm.onnx')
    for length in (2, 150, 3001):
        features = np.random.default_rng(length).normal(size=(length, 8)).astype('f')
        expected = localizer.predict_video(
            torch.tensor(features), TimeGrid(0, 1, length)
        )
        (scores,) = session.run(['scores'], {'features': features})
        np.testing.assert_allclose(scores, expected.scores, atol=1e-5)
    facts = session.get_modelmeta().custom_metadata_map
    assert (json.loads(facts['classes']), facts['step']) == (['red', 'blue'], '0.5')
    # PyTorch notes the source file of each operation.
    assert b'.py' not in (tmp_path / 'm.onnx').read_bytes()
