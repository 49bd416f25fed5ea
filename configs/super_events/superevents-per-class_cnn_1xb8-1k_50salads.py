_base_ = ['superevents_cnn_1xb8-1k_50salads.py']

model = dict(head=dict(context=dict(_delete_=True, type='PerClassSuperEventContext')))
