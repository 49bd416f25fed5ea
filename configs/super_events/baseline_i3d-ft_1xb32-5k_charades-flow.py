_base_ = ['baseline_i3d-ft_1xb32-5k_charades-rgb.py']

dataset = dict(features=dict(streams=['flow']))
