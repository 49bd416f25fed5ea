_base_ = ['sms_i3d_1xb32-22k_thumos14-rgb.py']

dataset = dict(features=dict(streams=['rgb', 'flow']))
model = dict(
    in_channels=2048,
    head=dict(_delete_=True, type='TwoStreamHead', head=_base_.model.head),
)
