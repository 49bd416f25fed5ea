_base_ = ['sms_cnn_1xb4-400_50salads.py']

model = dict(decoder=dict(prior=False))
