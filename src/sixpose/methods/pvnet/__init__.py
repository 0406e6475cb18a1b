"""PVNet (Peng et al., CVPR 2019): pixels vote for keypoints, and PnP weighs them by their uncertainty."""
