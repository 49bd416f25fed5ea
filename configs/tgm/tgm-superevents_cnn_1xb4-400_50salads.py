_base_ = ['../super_events/superevents_cnn_1xb8-1k_50salads.py']

# The neck has a dropout of its own.
model = dict(neck=dict(type='TGMNeck', out_channels=128), head=dict(dropout=0.0))
train_dataloader = dict(batch_size=4)
auto_scale_lr = dict(base_batch_size=4)
train_cfg = dict(max_iters=400)
optim_wrapper = dict(optimizer=dict(lr=0.003))
