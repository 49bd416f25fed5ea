_base_ = ['sms_cnn_1xb4-400_50salads.py']

model = dict(head=dict(loss=dict(background_weight=0.0)))
