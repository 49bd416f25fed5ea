_base_ = ['baseline_vgg_1xb32-5k_charades-rgb.py']

dataset = dict(
    features=dict(streams=['Charades_v1_features_rgb', 'Charades_v1_features_flow'])
)
model = dict(
    in_channels=8192,
    head=dict(_delete_=True, type='TwoStreamHead', head=_base_.model.head),
)
