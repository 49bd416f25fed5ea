_base_ = ['sms_i3d_1xb32-22k_thumos14-two-stream.py']

model = dict(head=dict(head=dict(evolution=False, loss=dict(cls_weight=0.0))))
