# The super-events paper's schedule, for batches of 32.
train_cfg = dict(type='SeekableTrainLoop', max_iters=5000, val_interval=1000)
optim_wrapper = dict(optimizer=dict(type='Adam', lr=0.1, fused=True))
param_scheduler = dict(type='StepLR', step_size=1000, gamma=0.1, by_epoch=False)
