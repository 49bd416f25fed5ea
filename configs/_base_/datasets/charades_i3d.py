# 157 classes. I3D features, 1024 wide a stream. See docs/datasets.md.
data_root = 'data/charades'

dataset = dict(
    type='CharadesDataset',
    features=dict(root='i3d', preset='pytorch-i3d', streams=['rgb']),
)
train_dataloader = dict(batch_size=32, dataset=dict(ann_file='Charades_v1_train.csv'))
test_dataloader = dict(dataset=dict(ann_file='Charades_v1_test.csv'))
test_evaluator = [
    dict(type='CharadesMAPMetric'),
    dict(type='FrameMAPMetric'),
    dict(type='SegmentMAPMetric', tious=(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)),
    dict(type='OfficialResultWriter', format='charades'),
]
test_cfg = dict(type='TestLoop')
auto_scale_lr = dict(enable=False, base_batch_size=32)
