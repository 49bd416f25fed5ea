"""Fills in what the dataloaders of a config have in common."""

import copy

from mmengine.config import Config


def complete_config(cfg: Config) -> Config:
    """A copy of `cfg` with whole dataloaders.

    Each dataloader's dataset inherits the top-level `dataset` and `data_root`, and
    `{fold}` in a `data_root` becomes the top-level `fold`. So one `--cfg-options` entry
    changes training and testing alike.
    """
    cfg = copy.deepcopy(cfg)
    for split in ('train', 'val', 'test'):
        loader = cfg.get(f'{split}_dataloader')
        if not isinstance(loader, dict):
            continue
        if isinstance(loader.get('dataset', {}), dict):
            shared = Config(copy.deepcopy(cfg.get('dataset', {})))
            shared.merge_from_dict(loader.get('dataset', {}))
            dataset = shared.to_dict()
            dataset.setdefault('test_mode', split != 'train')
            root = str(dataset.get('data_root', cfg.get('data_root', '')))
            dataset['data_root'] = root.replace('{fold}', str(cfg.get('fold')))
            loader['dataset'] = dataset
        loader.setdefault('batch_size', 1)
        # Without workers, features can stay on the device and are never pickled.
        loader.setdefault('num_workers', 0)
        loader.setdefault('collate_fn', dict(type='packed_collate'))
        kind = 'ShardSampler'
        if split == 'train':
            loop = cfg.get('train_cfg') or {}
            by_epoch = loop.get('by_epoch') or 'max_epochs' in loop
            kind = 'DefaultSampler' if by_epoch else 'SeekableSampler'
        loader.setdefault('sampler', dict(type=kind))
        if loader['sampler']['type'] == 'SeekableSampler':
            loader['sampler']['batch_size'] = loader['batch_size']
    return cfg
