# Train the rgb and flow configs first. This tunes their last layers together.
_base_ = ['sms_vgg16_1xb1-20k_thumos14-flow.py']

custom_hooks = [
    dict(
        type='LoadStreamsHook',
        rgb='work_dirs/sms_vgg16_1xb1-16k_thumos14-rgb/iter_16000.pth',
        flow='work_dirs/sms_vgg16_1xb1-20k_thumos14-flow/iter_20000.pth',
    )
]

stream = dict(
    type='ClipBackbone',
    network=dict(type='StreamVGG16', frozen_convolutions=True),
    out_channels=4096,
)
model = dict(
    in_channels=23,
    backbone=dict(
        _delete_=True,
        type='TwoStreamBackbone',
        rgb=stream,
        flow=dict(
            stream,
            network=dict(stream['network'], in_channels=20),
            mean=_base_.model.backbone.mean,
            std=_base_.model.backbone.std,
        ),
    ),
    head=dict(_delete_=True, type='TwoStreamHead', head=_base_.model.head, joint=True),
)

dataset = dict(
    sampling=[
        dict(_base_.dataset.sampling, flow=None, clip_len=1),
        _base_.dataset.sampling,
    ]
)
train_cfg = dict(max_iters=2000)
optim_wrapper = dict(optimizer=dict(lr=1e-5))
