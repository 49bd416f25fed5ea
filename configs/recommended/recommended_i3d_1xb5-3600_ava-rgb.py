_base_ = ['../_base_/recommended.py', '../_base_/datasets/ava_i3d.py']

# Not yet trained on the real features. These are the settings that `fit` derives from
# the real labels at 3.125 steps a second, with its weakest noise.
model = dict(
    in_channels=1024,
    num_classes=80,
    neck=dict(channels=192, stride=4, depth=3),
    decoder=dict(reach=768),
)
train_dataloader = dict(
    batch_size=5,
    dataset=dict(
        pipeline=[
            dict(type='RandomFeatureCrop', steps=768),
            dict(type='RandomTimeStretch'),
            dict(type='FeatureNoise', strength=0.2, periods=[1.0, 3.8, 15.0]),
        ]
    ),
)
auto_scale_lr = dict(base_batch_size=5)
train_cfg = dict(max_iters=3600)
