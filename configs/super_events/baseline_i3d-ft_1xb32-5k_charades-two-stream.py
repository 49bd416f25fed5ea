_base_ = ['baseline_i3d-ft_1xb32-5k_charades-rgb.py']

dataset = dict(features=dict(streams=['rgb', 'flow']))
model = dict(
    in_channels=2048,
    head=dict(_delete_=True, type='TwoStreamHead', head=_base_.model.head),
)
