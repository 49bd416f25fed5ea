"""Every shipped config builds."""

import pytest
import torch

from mmsuperevents.apis.train import load_config
from mmsuperevents.engine.config import complete_config
from mmsuperevents.paths import resource_path

ROOT = resource_path('configs')
CONFIGS = sorted(p for p in ROOT.rglob('*.py') if '_base_' not in p.parts)


@pytest.mark.parametrize('path', CONFIGS, ids=lambda path: path.stem)
def test_builds(path):
    from mmaction import registry
    from mmengine.registry import DefaultScope

    cfg = complete_config(load_config(path))
    with DefaultScope.overwrite_default_scope(cfg.default_scope):
        # With no memory behind the weights, even a whole backbone builds at once.
        with torch.device('meta'):
            model = registry.MODELS.build(cfg.model)
        assert model.num_classes == cfg.model.num_classes
        assert registry.EVALUATOR.build(
            dict(type='Evaluator', metrics=cfg.test_evaluator)
        ).metrics
        for hook in (*cfg.default_hooks.values(), *cfg.get('custom_hooks', ())):
            assert hook is None or registry.HOOKS.get(hook['type'])
        for loader in (cfg.train_dataloader, cfg.test_dataloader):
            assert registry.DATASETS.get(loader.dataset.type)
            for transform in loader.dataset.get('pipeline', ()):
                assert callable(registry.TRANSFORMS.build(transform))


@pytest.mark.parametrize('path', CONFIGS, ids=lambda path: path.stem)
def test_is_in_its_metafile(path):
    assert (
        f'{path.parent.name}/{path.name}' in path.with_name('metafile.yml').read_text()
    )
