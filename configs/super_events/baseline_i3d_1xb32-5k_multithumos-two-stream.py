_base_ = [
    '../_base_/models/per_frame.py',
    '../_base_/datasets/multithumos_i3d.py',
    '../_base_/schedules/adam_5k.py',
    '../_base_/default_runtime.py',
]

model = dict(
    in_channels=2048,
    num_classes=65,
    head=dict(_delete_=True, type='TwoStreamHead', head=_base_.model.head),
)
custom_hooks = [dict(type='ScoreReportHook')]
