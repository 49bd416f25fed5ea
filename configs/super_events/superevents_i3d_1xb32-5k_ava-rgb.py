_base_ = ['baseline_i3d_1xb32-5k_ava-rgb.py']

model = dict(
    head=dict(
        context=dict(type='SuperEventContext', num_filters=5, num_distributions=3)
    )
)
