_base_ = ['sms_cnn_1xb4-400_50salads.py']

model = dict(head=dict(_delete_=True, type='SoftmaxFrameHead', dropout=0.0))
optim_wrapper = dict(optimizer=dict(lr=3e-3))
