# The official CSV files, labelled every second. Features cover 15:00 to 30:00.
_base_ = ['ava_i3d.py']

dataset = dict(ann_file='.', features=dict(origin=900, seconds=900))
train_dataloader = dict(dataset=dict(subset='train'))
test_dataloader = dict(dataset=dict(subset='val'))
test_evaluator = [
    dict(type='FrameMAPMetric', interval=1),
    dict(type='SegmentMAPMetric'),
]
