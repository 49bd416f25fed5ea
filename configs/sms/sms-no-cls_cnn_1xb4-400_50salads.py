_base_ = ['sms_cnn_1xb4-400_50salads.py']

model = dict(head=dict(loss=dict(cls_weight=0.0)))
