# The synthetic data that `mmsuperevents demo` leaves: 7 classes, 208-wide features.
data_root = 'work_dirs/demo'

dataset = dict(
    type='TemporalFeatureDataset',
    ann_file='data/annotations.csv',
    features=dict(root='features'),
)
train_dataloader = dict(batch_size=8, dataset=dict(subset='training'))
test_dataloader = dict(dataset=dict(subset='testing'))
test_evaluator = [dict(type='FrameMAPMetric'), dict(type='SegmentMAPMetric')]
test_cfg = dict(type='TestLoop')
auto_scale_lr = dict(enable=False, base_batch_size=8)
