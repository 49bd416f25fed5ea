_base_ = ['baseline_vgg_1xb32-5k_charades-rgb.py']

dataset = dict(features=dict(streams=['Charades_v1_features_flow']))
