_base_ = ['superevents_r18_1xb2-150_demo.py']

model = dict(
    head=dict(type='StartMiddleEndHead'),
    decoder=dict(type='DistinctWindowDecoder'),
)
optim_wrapper = dict(
    optimizer=dict(lr=0.003),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.2))),
)
