Collections:
  - Name: Recommended
    README: configs/recommended/README.md

Models:
  - Name: recommended_cnn_1xb4-1100_50salads
    Config: configs/recommended/recommended_cnn_1xb4-1100_50salads.py
    In Collection: Recommended
  - Name: recommended_i3d_1xb3-4400_multithumos-two-stream
    Config: configs/recommended/recommended_i3d_1xb3-4400_multithumos-two-stream.py
    In Collection: Recommended
  - Name: recommended_i3d_1xb3-4400_thumos14-two-stream
    Config: configs/recommended/recommended_i3d_1xb3-4400_thumos14-two-stream.py
    In Collection: Recommended
  - Name: recommended_i3d_1xb46-4700_charades-rgb
    Config: configs/recommended/recommended_i3d_1xb46-4700_charades-rgb.py
    In Collection: Recommended
  - Name: recommended_i3d_1xb5-3600_ava-rgb
    Config: configs/recommended/recommended_i3d_1xb5-3600_ava-rgb.py
    In Collection: Recommended
