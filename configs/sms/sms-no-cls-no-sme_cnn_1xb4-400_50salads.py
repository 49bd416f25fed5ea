_base_ = ['sms_cnn_1xb4-400_50salads.py']

model = dict(head=dict(evolution=False, loss=dict(cls_weight=0.0)))
