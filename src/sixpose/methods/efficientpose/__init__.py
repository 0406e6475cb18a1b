"""EfficientPose (Bukschat and Vetter, 2020): a one-stage detector that regresses a pose at each anchor."""
