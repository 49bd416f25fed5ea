_base_ = ['per_frame.py']

model = dict(
    head=dict(
        context=dict(type='SuperEventContext', num_filters=5, num_distributions=3)
    )
)
