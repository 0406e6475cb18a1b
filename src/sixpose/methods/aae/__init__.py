"""The Augmented Autoencoder (Sundermeyer et al., ECCV 2018): the nearest of many rendered views."""
