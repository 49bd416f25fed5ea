_base_ = ['sms_i3d_1xb32-22k_thumos14-two-stream.py']

model = dict(decoder=dict(prior=False))
