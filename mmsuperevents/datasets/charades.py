"""Charades."""

from mmaction.registry import DATASETS

from .benchmark import BenchmarkAnnotations
from .features import TemporalFeatureDataset


@DATASETS.register_module()
class CharadesDataset(BenchmarkAnnotations, TemporalFeatureDataset):
    """`Charades_v1_train.csv` or `Charades_v1_test.csv`, with the class list beside."""

    format = 'charades'
