_base_ = ['sms_cnn_1xb4-400_50salads.py']

# Five times the clips make about as many steps as the whole videos.
train_dataloader = dict(
    batch_size=20,
    dataset=dict(
        pipeline=[
            dict(type='ClipAroundInstance', seconds=60),
            dict(type='SpliceIntoBackground', seconds=60, probability=0.25),
        ]
    ),
)
auto_scale_lr = dict(base_batch_size=20)
