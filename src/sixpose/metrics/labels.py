"""What readers are shown for each score."""

FORMS = {
    "add_recall": ("ADD(-S) recall", "{:.2%}"),
    "add_auc": ("ADD(-S) AUC", "{:.2%}"),
    "projection_recall": ("2D projection recall", "{:.2%}"),
    "recall_5cm_5deg": ("5 cm 5° recall", "{:.2%}"),
    "ar": ("Average recall", "{:.2%}"),
    "ar_vsd": ("Average recall, VSD", "{:.2%}"),
    "ar_mssd": ("Average recall, MSSD", "{:.2%}"),
    "ar_mspd": ("Average recall, MSPD", "{:.2%}"),
    "ap": ("Detection AP", "{:.2%}"),
    "median_rotation_error": ("Median rotation error", "{:.2f}°"),
    "median_translation_error": ("Median translation error", "{:.1f} mm"),
    "seconds_per_image": ("Mean time an image", "{:.4g} s"),
    "ms_per_frame": ("Median time a frame", "{:.1f} ms"),
    "network_ms": ("  in the networks", "{:.1f} ms"),
    "hardware": ("  on", "{}"),
}
"""The label and the format of each score."""
