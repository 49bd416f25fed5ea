# 65 classes. RGB and flow I3D features, 2048 wide together. See docs/datasets.md.
data_root = 'data/multithumos'

dataset = dict(
    type='MultiTHUMOSDataset',
    ann_file='annotations',
    features=dict(root='i3d', preset='pytorch-i3d', streams=['rgb', 'flow']),
)
train_dataloader = dict(batch_size=32, dataset=dict(subset='validation'))
test_dataloader = dict(dataset=dict(subset='test'))
test_evaluator = [
    dict(type='FrameMAPMetric'),
    dict(type='SegmentMAPMetric', tious=(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)),
]
test_cfg = dict(type='TestLoop')
auto_scale_lr = dict(enable=False, base_batch_size=32)
