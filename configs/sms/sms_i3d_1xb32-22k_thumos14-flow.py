_base_ = ['sms_i3d_1xb32-22k_thumos14-rgb.py']

dataset = dict(features=dict(streams=['flow']))
