# No results are listed: THUMOS14 has not been trained on, and the demo is synthetic.
Collections:
  - Name: End-to-end
    README: configs/end_to_end/README.md
    Paper:
      Title: Temporal Action Localization by Structured Maximal Sums
      URL: https://arxiv.org/abs/1704.04671

Models:
  - Name: sms_r18_1xb2-150_demo
    Config: configs/end_to_end/sms_r18_1xb2-150_demo.py
    In Collection: End-to-end
  - Name: sms_vgg16_1xb1-16k_thumos14-rgb
    Config: configs/end_to_end/sms_vgg16_1xb1-16k_thumos14-rgb.py
    In Collection: End-to-end
  - Name: sms_vgg16_1xb1-20k_thumos14-flow
    Config: configs/end_to_end/sms_vgg16_1xb1-20k_thumos14-flow.py
    In Collection: End-to-end
  - Name: sms_vgg16_1xb1-2k_thumos14-two-stream
    Config: configs/end_to_end/sms_vgg16_1xb1-2k_thumos14-two-stream.py
    In Collection: End-to-end
  - Name: superevents_r18_1xb2-150_demo
    Config: configs/end_to_end/superevents_r18_1xb2-150_demo.py
    In Collection: End-to-end
