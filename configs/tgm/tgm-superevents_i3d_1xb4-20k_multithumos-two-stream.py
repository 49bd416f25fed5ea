_base_ = [
    '../_base_/models/super_events.py',
    '../_base_/datasets/multithumos_i3d.py',
    '../_base_/schedules/adam_cosine_1k.py',
    '../_base_/default_runtime.py',
]

# Not yet trained on the real features. The neck has a dropout of its own.
model = dict(
    in_channels=2048, num_classes=65, neck=dict(type='TGMNeck'), head=dict(dropout=0.0)
)
# Each feature becomes eight channels in every layer, so whole videos would need a lot
# of memory.
train_dataloader = dict(
    batch_size=4, dataset=dict(pipeline=[dict(type='RandomFeatureCrop', steps=1024)])
)
auto_scale_lr = dict(base_batch_size=4)
train_cfg = dict(max_iters=20000)
optim_wrapper = dict(optimizer=dict(lr=0.001))
