# 17 classes, 128-wide features. Each fold has features of its own, so never mix folds.
fold = 1
data_root = 'data/50salads/fold{fold}'

# What the dataloaders' datasets share.
dataset = dict(
    type='TemporalFeatureDataset',
    ann_file='annotations.json',
    features=dict(root='features', rate=3),
)
train_dataloader = dict(batch_size=8, dataset=dict(subset='training'))
test_dataloader = dict(dataset=dict(subset='testing'))
test_evaluator = [dict(type='FrameMAPMetric'), dict(type='SegmentMAPMetric')]
test_cfg = dict(type='TestLoop')
auto_scale_lr = dict(enable=False, base_batch_size=8)
