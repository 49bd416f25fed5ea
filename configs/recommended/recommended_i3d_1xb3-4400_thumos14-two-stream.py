_base_ = ['../_base_/recommended.py', '../_base_/datasets/thumos14_i3d.py']

# Not yet trained on the real features. These are the settings that `fit` derives from
# the real labels at 7.5 steps a second, with its weakest noise.
model = dict(
    in_channels=2048,
    num_classes=20,
    neck=dict(channels=96, stride=2, depth=4),
    decoder=dict(reach=768),
)
train_dataloader = dict(
    batch_size=3,
    dataset=dict(
        pipeline=[
            dict(type='RandomFeatureCrop', steps=768),
            dict(type='RandomTimeStretch'),
            dict(type='FeatureNoise', strength=0.2, periods=[2.2, 8.7, 34.8]),
        ]
    ),
)
auto_scale_lr = dict(base_batch_size=3)
train_cfg = dict(max_iters=4400)
