_base_ = ['baseline_i3d-ft_1xb32-5k_charades-two-stream.py']

model = dict(
    head=dict(head=dict(context=dict(type='TemporalPyramidContext', levels=3)))
)
