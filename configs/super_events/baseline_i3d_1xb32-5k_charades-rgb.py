_base_ = [
    '../_base_/models/per_frame.py',
    '../_base_/datasets/charades_i3d.py',
    '../_base_/schedules/adam_5k.py',
    '../_base_/default_runtime.py',
]

model = dict(in_channels=1024, num_classes=157)
custom_hooks = [dict(type='ScoreReportHook')]
