_base_ = ['lstm_i3d_1xb32-5k_ava-rgb.py']

dataset = dict(features=dict(streams=['flow']))
