_base_ = ['sms_i3d_1xb32-22k_thumos14-two-stream.py']

model = dict(head=dict(head=dict(_delete_=True, type='SoftmaxFrameHead')))
