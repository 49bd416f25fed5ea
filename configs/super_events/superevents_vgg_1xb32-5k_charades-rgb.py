_base_ = ['baseline_vgg_1xb32-5k_charades-rgb.py']

model = dict(
    head=dict(
        context=dict(type='SuperEventContext', num_filters=5, num_distributions=3)
    )
)
