_base_ = ['baseline_i3d_1xb32-5k_charades-rgb.py']

# From I3D that was fine-tuned on Charades.
dataset = dict(features=dict(root='i3d-ft'))
