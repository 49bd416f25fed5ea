_base_ = [
    '../_base_/models/sms.py',
    '../_base_/datasets/50salads.py',
    '../_base_/schedules/adam_cosine_1k.py',
    '../_base_/default_runtime.py',
]

model = dict(in_channels=128, num_classes=17)
train_dataloader = dict(batch_size=4)
auto_scale_lr = dict(base_batch_size=4)
train_cfg = dict(max_iters=400)
optim_wrapper = dict(optimizer=dict(lr=3e-4))
