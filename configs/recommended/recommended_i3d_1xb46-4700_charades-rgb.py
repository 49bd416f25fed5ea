_base_ = ['../_base_/recommended.py', '../_base_/datasets/charades_i3d.py']

# Not yet trained on the real features. These are the settings that `fit` derives from
# the real labels at 3 steps a second, with its weakest noise.
model = dict(
    in_channels=1024,
    num_classes=157,
    neck=dict(channels=256, stride=4, depth=3),
    decoder=dict(reach=768),
)
train_dataloader = dict(
    batch_size=46,
    dataset=dict(
        pipeline=[
            dict(type='RandomFeatureCrop', steps=768),
            dict(type='RandomTimeStretch'),
            dict(type='FeatureNoise', strength=0.2, periods=[2.6, 10.6, 42.2]),
        ]
    ),
)
auto_scale_lr = dict(base_batch_size=46)
train_cfg = dict(max_iters=4700)
